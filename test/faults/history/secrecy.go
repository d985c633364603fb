package history

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/hex"
	"io"
)

// Password is part of the value of every Secret in the tests.
const Password = "not for other eyes"

// Reveals reports whether data has the Password: as text, in hex, or inside a few layers of base64 and gzip.
func Reveals(data []byte) bool { return reveals(data, 4) }

func reveals(data []byte, layers int) bool {
	if bytes.Contains(data, []byte(Password)) || bytes.Contains(data, hex.AppendEncode(nil, []byte(Password))) {
		return true
	}
	if layers == 0 {
		return false
	}
	if archive, err := gzip.NewReader(bytes.NewReader(data)); err == nil {
		content, _ := io.ReadAll(archive) // What can be read of a damaged archive counts too.
		return reveals(content, layers-1)
	}
	for word := range bytes.FieldsFuncSeq(data, notBase64) {
		// The encoded text may begin anywhere in a word, and repeats its pattern after four letters.
		for start := 0; start < 4 && len(word)-start >= len(Password); start++ {
			decoded, _ := base64.RawStdEncoding.AppendDecode(nil, word[start:]) // It returns all before a stray letter.
			if reveals(decoded, layers-1) {
				return true
			}
		}
	}
	return false
}

func notBase64(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '+' && r != '/'
}
