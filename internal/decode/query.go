package decode

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/itchyny/gojq"
)

// A Query is a jq expression.
type Query struct {
	code *gojq.Code
}

// ParseQuery compiles a jq expression. It can see neither files nor the environment.
func ParseQuery(expression string) (Query, error) {
	parsed, err := gojq.Parse(expression)
	if err != nil {
		return Query{}, err
	}
	code, err := gojq.Compile(parsed)
	return Query{code}, err
}

// Run unpacks data, applies the query to each JSON value in it, and gives each result to
// emit as compact JSON. Numbers keep all their digits.
func (q Query) Run(ctx context.Context, data []byte, emit func(json.RawMessage) error) error {
	data, err := Unpack(data)
	if err != nil {
		return err
	}
	inputs, err := parseJSON(data)
	if err != nil {
		return err
	}
	for _, input := range inputs {
		if err := q.apply(ctx, input, emit); err != nil {
			return err
		}
	}
	return nil
}

func (q Query) apply(ctx context.Context, input any, emit func(json.RawMessage) error) error {
	for results := q.code.RunWithContext(ctx, input); ; {
		result, more := results.Next()
		if halt, halted := result.(*gojq.HaltError); !more || halted && halt.ExitCode() == 0 {
			return nil
		}
		if err, failed := result.(error); failed {
			return err
		}
		text, err := gojq.Marshal(result)
		if err == nil {
			err = emit(text)
		}
		if err != nil {
			return err
		}
	}
}

func parseJSON(data []byte) ([]any, error) {
	decoder := json.NewDecoder(bytes.NewReader(withoutBOM(data)))
	decoder.UseNumber()
	var values []any
	for {
		var value any
		switch err := decoder.Decode(&value); {
		case err == nil:
			values = append(values, value)
		case !errors.Is(err, io.EOF):
			return nil, fmt.Errorf("the value is not JSON: %w", err)
		case len(values) == 0:
			return nil, errors.New("the value is empty, which is not JSON")
		default:
			return values, nil
		}
	}
}
