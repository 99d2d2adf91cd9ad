// Package running tests a run as its caller sees it: streams, signals, the
// terminal, exit codes, explanations, limits, and the MCP server.
package running
