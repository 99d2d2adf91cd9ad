package snapshot

import "errors"

func makeFIFO(string) error { return errors.ErrUnsupported }
