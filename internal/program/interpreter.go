package program

import (
	"bytes"
	"encoding/binary"
	"io"
	"os"
	"strings"
	"syscall"
)

const elfMagic = "\x7fELF"

// Needs lists the files that the kernel opens to start a program: itself, its
// interpreter, and that one's loader.
func Needs(path string) []string {
	const kernelLimit = 6
	files := []string{path}
	for next := interpreterOf(path); next != "" && len(files) < kernelLimit; next = interpreterOf(next) {
		files = append(files, next)
	}
	return files
}

// interpreterOf reads a #! line or an ELF file's loader, or gives "".
func interpreterOf(path string) string {
	head := readHead(path)
	line, _, _ := bytes.Cut(head, []byte("\n"))
	if rest, isScript := strings.CutPrefix(string(line), "#!"); isScript {
		name, _, _ := strings.Cut(strings.TrimLeft(strings.ReplaceAll(rest, "\t", " "), " "), " ")
		return name
	}
	return loaderOf(head)
}

// loaderOf finds PT_INTERP in the start of a 64-bit little-endian ELF file.
// debug/elf would add its tables to every start.
func loaderOf(head []byte) string {
	const fileHeaderSize, segmentHeaderSize, typeInterp = 64, 56, 3
	if len(head) < fileHeaderSize || !bytes.HasPrefix(head, []byte(elfMagic+"\x02\x01")) {
		return ""
	}
	from := func(offset uint64) []byte { return head[min(offset, uint64(len(head))):] }
	segments := from(binary.LittleEndian.Uint64(head[32:]))
	for count := binary.LittleEndian.Uint16(head[56:]); count > 0 && len(segments) >= segmentHeaderSize; count-- {
		if binary.LittleEndian.Uint32(segments) == typeInterp {
			name, _, _ := bytes.Cut(from(binary.LittleEndian.Uint64(segments[8:])), []byte{0})
			return string(name)
		}
		segments = segments[segmentHeaderSize:]
	}
	return ""
}

// readHead gives nil for a file that can't be read.
func readHead(path string) []byte {
	// A script may name any file, and merely opening a device has effects.
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	// Without O_NONBLOCK, a FIFO put in the file's place would hang us.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, 4096))
	return head
}
