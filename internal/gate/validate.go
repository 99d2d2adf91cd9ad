package gate

import "github.com/jail-sandbox/jail/internal/govpolicy"

// ValidatePolicyFile reads a policy file as a gate would, and returns its warnings.
func ValidatePolicyFile(path string) ([]string, error) {
	files, err := govpolicy.Load([]govpolicy.Source{{Path: path, Trusted: true}}, isField)
	if err != nil {
		return nil, err
	}
	return files.Warnings, nil
}
