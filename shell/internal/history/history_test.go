package history

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

func load(t *testing.T, path string) *History {
	t.Helper()
	var h History
	if err := h.Load(path); err != nil {
		t.Fatal(err)
	}
	return &h
}

func fileWith(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "history")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestShellsShareAFileThroughARewrite(t *testing.T) {
	path := fileWith(t, header+strings.Repeat("\"old\"\n", 2*maxLines))
	var shells sync.WaitGroup
	for shell := range 4 {
		h := load(t, path)
		shells.Go(func() {
			for i := range 50 {
				h.Add(fmt.Sprintf("set /%d 'a\n%d'", shell, i))
				if err := h.Save(); err != nil {
					t.Error(err)
				}
			}
		})
	}
	shells.Wait()
	if lines := load(t, path).Lines(); len(lines) != 201 || !slices.Contains(lines, "set /3 'a\n49'") {
		t.Errorf("%d lines of 201 survive", len(lines))
	}
	if content, _ := os.ReadFile(path); strings.Count(string(content), "old") != 1 {
		t.Error("the file was not rewritten")
	}
}

func TestTornEntryCostsOnlyItself(t *testing.T) {
	path := fileWith(t, header+"\"a\"\r\n\"b\"\n\"a\"\n\"tor")
	h := load(t, path)
	h.Add("c")
	if err := h.Save(); err != nil {
		t.Fatal(err)
	}
	if got := load(t, path).Lines(); !slices.Equal(got, []string{"b", "a", "c"}) {
		t.Errorf("got %q", got)
	}
}

func TestLaterFormatIsLeftAlone(t *testing.T) {
	const content = "gozk history 2\n"
	path := fileWith(t, content)
	var h History
	if err := h.Load(path); err == nil {
		t.Error("no error")
	}
	h.Add("ls")
	if err := h.Save(); err != nil || len(h.Lines()) != 1 {
		t.Errorf("kept %q in memory (%v)", h.Lines(), err)
	}
	if after, _ := os.ReadFile(path); string(after) != content {
		t.Errorf("the file now holds %q", after)
	}
}
