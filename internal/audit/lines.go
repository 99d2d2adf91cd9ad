package audit

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
)

var errLongLine = fmt.Errorf("the line is longer than the limit of %d bytes", maxLine)

// A lineReader reads lines of up to maxLine bytes in constant memory.
type lineReader struct {
	in   *bufio.Reader
	long []byte
	// number and offset are those of the last line read, and of its end.
	number, offset int64
}

func newLineReader(r io.Reader) *lineReader { return &lineReader{in: bufio.NewReaderSize(r, 64<<10)} }

// next returns a line with its newline, if it has one, or io.EOF. After
// errLongLine, reading can go on with the following line.
func (r *lineReader) next() ([]byte, error) {
	line, err := r.in.ReadSlice('\n')
	size := len(line)
	if errors.Is(err, bufio.ErrBufferFull) {
		r.long = append(r.long[:0], line...)
		for errors.Is(err, bufio.ErrBufferFull) {
			line, err = r.in.ReadSlice('\n')
			if size += len(line); size <= maxLine {
				r.long = append(r.long, line...)
			}
		}
		line = r.long
	}
	if err != nil && (size == 0 || !errors.Is(err, io.EOF)) {
		return nil, err
	}
	r.number++
	r.offset += int64(size)
	if size > maxLine {
		return nil, errLongLine
	}
	return line, nil
}

func isEnded(line []byte) bool { return bytes.HasSuffix(line, []byte("\n")) }

// eachLine visits the trimmed lines of a file until visit returns false.
func eachLine(path string, visit func(line []byte) bool) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	for lines := newLineReader(file); ; {
		line, err := lines.next()
		switch {
		case errors.Is(err, errLongLine):
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case !visit(trimLine(line)):
			return nil
		}
	}
}

// eachLineBackward visits the lines before size, last first, with their offsets.
func eachLineBackward(file io.ReaderAt, size int64, visit func(line []byte, offset int64) bool) error {
	const block = 64 << 10
	var pending []byte
	for offset := size; offset > 0; {
		data := make([]byte, min(block, offset), block+len(pending))
		offset -= int64(len(data))
		if _, err := file.ReadAt(data, offset); err != nil {
			return err
		}
		for pending = append(data, pending...); len(pending) > 0; {
			start := bytes.LastIndexByte(pending[:len(pending)-1], '\n') + 1
			if start == 0 && offset > 0 && len(pending) <= maxLine {
				break
			}
			if !visit(pending[start:], offset+int64(start)) {
				return nil
			}
			pending = pending[:start]
		}
	}
	return nil
}
