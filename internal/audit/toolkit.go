package audit

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"
)

// toolkitTime is how the Agent Governance Toolkit hashes a time, which is not
// always how it writes it.
const toolkitTime = "2006-01-02T15:04:05.0000000-07:00"

// toolkitMembers are an object's members by their exact names. A struct would
// match names in any case, and so let a changed byte through.
type toolkitMembers map[string]json.RawMessage

type toolkitEntry struct {
	seq                                       int64
	timestamp                                 time.Time
	agentID, action, decision, previous, hash string
}

const toolkitMemberCount = 7

func decodeMember[T int64 | string | jsonTime](members toolkitMembers, into *T, names ...string) error {
	for _, name := range names {
		if raw := members[name]; raw != nil && string(raw) != "null" && json.Unmarshal(raw, into) == nil {
			return nil
		}
	}
	return fmt.Errorf("%s is missing or malformed", names[0])
}

func (m toolkitMembers) entry() (e toolkitEntry, err error) {
	for _, err := range [toolkitMemberCount]error{
		decodeMember(m, &e.seq, "seq"),
		decodeMember(m, (*jsonTime)(&e.timestamp), "timestamp"),
		decodeMember(m, &e.agentID, "agent_id", "agentId"),
		decodeMember(m, &e.action, "action"),
		decodeMember(m, &e.decision, "decision"),
		decodeMember(m, &e.previous, "previous_hash", "previousHash"),
		decodeMember(m, &e.hash, "hash"),
	} {
		if err != nil {
			return e, err
		}
	}
	return e, nil
}

func (e toolkitEntry) hashMatches() bool {
	sum := sha256.Sum256(fmt.Appendf(nil, "%d|%s|%s|%s|%s|%s",
		e.seq, e.timestamp.UTC().Format(toolkitTime), e.agentID, e.action, e.decision, e.previous))
	return hex.EncodeToString(sum[:]) == e.hash
}

func isToolkitLine(line []byte) bool {
	var members toolkitMembers
	if json.Unmarshal(line, &members) != nil {
		return false
	}
	entry, err := members.entry()
	return err == nil && (members["detail"] == nil || entry.hashMatches())
}

func (v *verifier) checkToolkitLine(number int64, line []byte, ended bool) {
	var members toolkitMembers
	line = bytes.TrimRight(line, " \t")
	decoder := json.NewDecoder(bytes.NewReader(line))
	switch err := decoder.Decode(&members); {
	case errors.Is(err, io.ErrUnexpectedEOF) && !ended:
		v.TornLine = number
	case err != nil || decoder.InputOffset() < int64(len(line)):
		v.fail(number, "it is not an entry: the line was changed or added")
	default:
		v.checkToolkitEntry(number, members)
	}
}

func (v *verifier) checkToolkitEntry(number int64, members toolkitMembers) {
	entry, err := members.entry()
	if err != nil {
		v.fail(number, err.Error())
		return
	}
	if entry.seq == 0 && entry.previous == "" {
		// The toolkit can't resume a chain: each run starts another.
		v.seq, v.previous = 0, v.previous[:0]
		v.chains++
	}
	v.unhashed = v.unhashed || len(members) > toolkitMemberCount
	if v.chain(number, frame{seq: entry.seq, previous: []byte(entry.previous), hash: []byte(entry.hash)}, entry.hashMatches()) {
		v.noteLink(number, entry.action, "")
	}
}

// checkToolkitExport verifies the JSON array that the toolkit exports. A fault
// names the line on which the bad entry ends.
func (v *verifier) checkToolkitExport(in *bufio.Reader) (Report, error) {
	v.toolkit = true
	leading, err := in.ReadBytes('[')
	if err != nil {
		return v.finish(), err
	}
	counted := &lineCounter{in: in, newlines: int64(bytes.Count(leading, []byte("\n")))}
	decoder := json.NewDecoder(io.MultiReader(bytes.NewReader([]byte("[")), counted))
	_, err = decoder.Token()
	for err == nil && v.Fault == nil && decoder.More() {
		var members toolkitMembers
		counted.unused = 0
		if err = decoder.Decode(&members); err == nil {
			v.checkToolkitEntry(counted.lineAt(decoder), members)
		}
	}
	if err == nil && v.Fault == nil {
		if _, err = decoder.Token(); err == nil {
			if _, after := decoder.Token(); !errors.Is(after, io.EOF) {
				err = errors.New("something follows it")
			}
		}
	}
	if err != nil {
		v.fail(counted.lineAt(decoder), "it is not an array of entries: "+err.Error())
	}
	return v.finish(), nil
}

// A lineCounter feeds a JSON decoder, and stops one value from filling memory.
type lineCounter struct {
	in       io.Reader
	newlines int64
	unused   int
}

func (c *lineCounter) Read(p []byte) (int, error) {
	if c.unused > maxLine {
		return 0, errLongLine
	}
	n, err := c.in.Read(p)
	c.unused += n
	c.newlines += int64(bytes.Count(p[:n], []byte("\n")))
	return n, err
}

func (c *lineCounter) lineAt(decoder *json.Decoder) int64 {
	ahead, _ := io.ReadAll(decoder.Buffered()) // it reads from memory
	return 1 + c.newlines - int64(bytes.Count(ahead, []byte("\n")))
}
