package filetool

import (
	"errors"
	"io/fs"
	"os"
)

// A folder can't be opened on Windows, where nothing would hold a path to the policy.
type folder struct{}

type access int

const (
	toRead access = iota
	toModify
	toCreate
)

var errWindows = errors.New("the file tools do not work on Windows; use WSL 2")

func openFolder(string) (folder, error)           { return folder{}, errWindows }
func (folder) enter(string) (folder, error)       { return folder{}, errWindows }
func (folder) close()                             {}
func (folder) isFolder(string) (bool, error)      { return false, errWindows }
func (folder) entries(int) ([]fs.DirEntry, error) { return nil, errWindows }
func (folder) mkdir(string) error                 { return errWindows }
func (folder) remove(string, bool) error          { return errWindows }

func (folder) openRegular(string, access) (*os.File, fs.FileInfo, error) { return nil, nil, errWindows }
