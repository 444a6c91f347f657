package origin

import (
	"io/fs"
	"maps"
	"os"
	"slices"
)

// AddRead notes a file that the command reads, so that no result replaces it. AddFile and Open do so too.
func (n *Notes) AddRead(path string) {
	if info, err := os.Stat(path); err == nil {
		n.addRead(path, info)
	}
}

// AddStdin is AddRead for standard input, which the shell may have opened on a file.
func (n *Notes) AddStdin() {
	if info, err := os.Stdin.Stat(); err == nil {
		n.addRead("", info)
	}
}

func (n *Notes) addRead(path string, info fs.FileInfo) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.read == nil {
		n.read = map[string]fs.FileInfo{}
	}
	n.read[path] = info
}

// Read returns the files that the command has read so far, in no order.
func (n *Notes) Read() []fs.FileInfo { return slices.Collect(maps.Values(n.read)) }
