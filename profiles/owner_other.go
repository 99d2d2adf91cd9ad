//go:build !unix

package profiles

func canWrite(string) bool { return true }

func claimFolder(string) bool { return false }
