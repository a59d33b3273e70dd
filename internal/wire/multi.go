package wire

// AppendMultiHeader appends what precedes each step of a multi, and each step's result.
func AppendMultiHeader(b []byte, op Op, code Code) []byte {
	return AppendInt32(AppendBool(AppendInt32(b, op), false), code)
}

// AppendMultiEnd appends the mark that ends a multi's steps or results.
func AppendMultiEnd(b []byte) []byte {
	return AppendInt32(AppendBool(AppendInt32(b, OpError), true), ErrSystem)
}

// multiHeader reads the next step's opcode. It refuses what no multi can hold, which also
// keeps multis from nesting.
func (d *Decoder) multiHeader() (op Op, more bool) {
	op, done := Op(d.Int32()), d.Bool()
	d.Int32() // an error code, which a failed step repeats in its body
	if done {
		return op, false
	}
	switch op {
	case OpCreate, OpCreate2, OpCreateContainer, OpCreateTTL, OpDelete, OpSetData, OpCheck,
		OpGetData, OpGetChildren, OpError:
	default:
		d.Fail(ErrMalformed)
	}
	return op, d.err == nil
}
