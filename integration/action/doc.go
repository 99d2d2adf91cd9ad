// Package action tests action.yml with stand-ins for GitHub's runner and API.
package action
