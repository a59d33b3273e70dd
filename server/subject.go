package server

import (
	"crypto/x509"
	"encoding/asn1"
	"fmt"
	"slices"
	"strings"
)

// subjectName writes a certificate's subject as Java does (RFC 2253), since that text is the
// id in existing ACLs. Go's own form reorders the parts and has no names for DC and UID.
func subjectName(certificate *x509.Certificate) (string, error) {
	type attributeSET []struct { // encoding/asn1 reads a type named so as a SET OF
		Type  asn1.ObjectIdentifier
		Value asn1.RawValue
	}
	var sets []attributeSET
	if _, err := asn1.Unmarshal(certificate.RawSubject, &sets); err != nil {
		return "", fmt.Errorf("the subject of the client's certificate: %w", err)
	}
	var parts []string
	for _, set := range slices.Backward(sets) {
		var attributes []string
		for _, attribute := range set {
			attributes = append(attributes, attributeText(attribute.Type.String(), attribute.Value.FullBytes))
		}
		parts = append(parts, strings.Join(attributes, "+"))
	}
	return strings.Join(parts, ","), nil
}

func attributeText(oid string, encoded []byte) string {
	keyword, known := map[string]string{
		"2.5.4.3": "CN", "2.5.4.6": "C", "2.5.4.7": "L", "2.5.4.8": "ST", "2.5.4.9": "STREET", "2.5.4.10": "O",
		"2.5.4.11": "OU", "0.9.2342.19200300.100.1.1": "UID", "0.9.2342.19200300.100.1.25": "DC",
	}[oid]
	var value string
	if _, err := asn1.Unmarshal(encoded, &value); err != nil || !known {
		return fmt.Sprintf("%s=#%x", oid, encoded)
	}
	var text strings.Builder
	for i, r := range value {
		atEdge := strings.TrimLeft(value[:i], " ") == "" || strings.TrimRight(value[i:], " ") == ""
		if strings.ContainsRune(`,=+<>#;"\`, r) || r == ' ' && atEdge {
			text.WriteByte('\\')
		}
		text.WriteRune(r)
	}
	return keyword + "=" + text.String()
}
