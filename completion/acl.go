package completion

import (
	"slices"
	"strings"

	"github.com/gozk/gozk/internal/syntax"
)

var schemes = [...]Candidate{
	{Word: "world:anyone:", Description: "everyone"},
	{Word: "auth::", Description: "whoever this session has logged in as"},
	{Word: "digest:", Description: "USER:HASH, as `digest` prints it"},
	{Word: "ip:", Description: "an address, or ADDRESS/BITS"},
	{Word: "sasl:", Description: "a SASL or Kerberos user"},
	{Word: "x509:", Description: "a client certificate's subject"},
}

var permissionNames = [len(syntax.PermLetters)]string{"create", "delete", "read", "write", "admin"}

// acl completes the last entry of scheme:id:perms[,...].
func acl(word string) Result {
	entry := word[strings.LastIndexByte(word, ',')+1:]
	colons := 2
	if strings.HasPrefix(entry, "digest:") {
		colons++
	}
	stem, candidates := entry, slices.Clone(schemes[:])
	if strings.Count(entry, ":") >= colons {
		stem = entry[strings.LastIndexByte(entry, ':')+1:]
		candidates = permissions(stem)
	}
	for i, candidate := range candidates {
		candidates[i].Label, candidates[i].Word = candidate.Word, strings.TrimSuffix(word, stem)+candidate.Word
		candidates[i].Open = strings.HasSuffix(candidate.Word, ":")
	}
	result := matching(word, candidates)
	result.Stem = stem
	return result
}

// permissions offers the usual sets, then what is typed with one more letter.
func permissions(typed string) []Candidate {
	if _, err := syntax.ParsePerms(typed); err != nil {
		return nil
	}
	sets := []string{typed, "r", "rw", "cdrw", "cdrwa"}
	for _, letter := range syntax.PermLetters {
		if !strings.ContainsRune(typed, letter) {
			sets = append(sets, typed+string(letter))
		}
	}
	var candidates []Candidate
	for i, set := range sets {
		if set == "" || slices.Index(sets, set) < i {
			continue
		}
		var names []string
		for _, letter := range set {
			names = append(names, permissionNames[strings.IndexRune(syntax.PermLetters, letter)])
		}
		candidates = append(candidates, Candidate{Word: set, Description: strings.Join(names, ", ")})
	}
	return candidates
}
