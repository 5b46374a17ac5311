// Package version holds the release's number.
package version

// Version is the release that both programs belong to.
var Version = "0.1.0"
