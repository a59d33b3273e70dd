// Package filetree maps between a tree of nodes and a directory.
//
// A node with data and no children is a file. Any other node is a directory, and if it has data,
// that is in the file DataFile. All access goes through an os.Root, so neither a name nor a
// symbolic link leads outside the directory.
package filetree

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/gozk/gozk/internal/walk"
	"github.com/gozk/gozk/internal/wire"
)

// DataFile holds the data of the directory that it is in.
const DataFile = "zknode.data"

// maxFile is far above the 1 MiB that a server takes by default.
const maxFile = 64 << 20

// Read returns the tree in dir.
func Read(dir string) walk.Tree {
	return func(visit walk.Visitor) error {
		root, err := os.OpenRoot(dir)
		if err != nil {
			return err
		}
		defer root.Close()
		return read(root, &walk.Node{Path: "/"}, visit)
	}
}

func read(root *os.Root, node *walk.Node, visit walk.Visitor) error {
	name := path.Join(".", node.Path)
	info, err := root.Stat(name)
	if err != nil {
		return locate(root, name, err)
	}
	var children []fs.DirEntry
	if !info.IsDir() {
		node.Data, err = readFile(root, name)
	} else if children, err = fs.ReadDir(root.FS(), name); err != nil {
		err = locate(root, name, err)
	} else if node.Data, err = readFile(root, path.Join(name, DataFile)); errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	if err != nil {
		return err
	}
	if err := visit(node); err != nil {
		return err
	}
	for _, entry := range children {
		child := &walk.Node{Path: wire.Join(node.Path, entry.Name()), Depth: node.Depth + 1}
		if entry.Name() == DataFile {
			continue
		} else if wire.ValidatePath(child.Path) != nil {
			return locate(root, child.Path[1:], errors.New("the name has a character that ZooKeeper does not allow"))
		}
		if err := read(root, child, visit); err != nil {
			return err
		}
	}
	return nil
}

func readFile(root *os.Root, name string) (data []byte, err error) {
	switch info, statErr := root.Stat(name); {
	case statErr != nil:
		err = statErr
	case !info.Mode().IsRegular():
		err = errors.New("it is not an ordinary file")
	case info.Size() > maxFile:
		err = fmt.Errorf("it is larger than %d MiB, which no node can hold", maxFile>>20)
	default:
		data, err = root.ReadFile(name)
	}
	return data, locate(root, name, err)
}

// locate words an error with the file's name as the user knows it.
func locate(root *os.Root, name string, err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", filepath.Join(root.Name(), name), err)
}

// ErrDiffers is why Write leaves a file alone.
var ErrDiffers = errors.New("the file exists with other content")

// Write saves tree in dir, for its owner only, and returns how many nodes it saved. A node that
// cannot be saved goes to failed, and is left out with all below it.
func Write(dir string, tree walk.Tree, overwrite bool, failed func(error)) (nodes int, err error) {
	var root *os.Root
	leftOut := ""
	err = tree(func(node *walk.Node) (err error) {
		if root == nil { // not before the tree is known to exist
			if err := os.MkdirAll(dir, 0o700); err != nil {
				return err
			}
			if root, err = os.OpenRoot(dir); err != nil {
				return err
			}
		}
		if leftOut != "" && wire.Within(node.Path, leftOut) {
			return nil
		}
		if err := write(root, node, overwrite); errors.Is(err, ErrDiffers) {
			failed(err)
		} else if err != nil {
			failed(err)
			leftOut = node.Path
		} else {
			nodes++
		}
		return nil
	})
	if root != nil {
		root.Close()
	}
	return nodes, err
}

func write(root *os.Root, node *walk.Node, overwrite bool) error {
	name := path.Join(".", node.Path)
	_, invalid := filepath.Localize(name) // on Windows: a backslash, a colon, NUL and the like
	switch {
	case node.Err != nil:
		return node.Err
	case invalid != nil || strings.EqualFold(path.Base(name), DataFile):
		return locate(root, name, errors.New("the node's name cannot be a file's; `export` keeps any name"))
	case node.Data != nil && len(node.Children) == 0 && node.Depth > 0:
		return writeFile(root, name, node.Data, overwrite)
	}
	if err := root.MkdirAll(name, 0o700); err != nil || node.Data == nil {
		return locate(root, name, err)
	}
	return writeFile(root, path.Join(name, DataFile), node.Data, overwrite)
}

func writeFile(root *os.Root, name string, data []byte, overwrite bool) error {
	switch old, err := readFile(root, name); {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return err
	case err == nil && bytes.Equal(old, data):
		return nil
	case err == nil && !overwrite:
		return locate(root, name, ErrDiffers)
	default:
		return locate(root, name, root.WriteFile(name, data, 0o600))
	}
}
