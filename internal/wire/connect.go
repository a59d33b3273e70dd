package wire

// PasswordLength is the size of a session's password.
const PasswordLength = 16

const protocolVersion int32 = 0

// A ReadOnlyFlag is the optional last byte of a handshake. A server sends it only to a
// client that did.
type ReadOnlyFlag struct {
	Present, Set bool
}

// A ConnectRequest is the first frame that a client sends.
type ConnectRequest struct {
	LastZxid      int64
	TimeoutMillis int32
	SessionID     int64 // 0 asks for a new session
	Password      []byte
	ReadOnly      ReadOnlyFlag
}

// A ConnectResponse is the first frame that a server sends.
type ConnectResponse struct {
	TimeoutMillis int32 // 0 says that the session has expired
	SessionID     int64
	Password      []byte
	ReadOnly      ReadOnlyFlag
}

// AppendConnectRequest appends r.
func AppendConnectRequest(b []byte, r ConnectRequest) []byte {
	b = AppendInt64(AppendInt32(b, protocolVersion), r.LastZxid)
	b = AppendInt64(AppendInt32(b, r.TimeoutMillis), r.SessionID)
	return appendReadOnly(AppendBuffer(b, r.Password), r.ReadOnly)
}

// ConnectRequest reads a ConnectRequest.
func (d *Decoder) ConnectRequest() ConnectRequest {
	d.Int32() // the protocol version
	return ConnectRequest{
		LastZxid: d.Int64(), TimeoutMillis: d.Int32(), SessionID: d.Int64(),
		Password: d.Buffer(), ReadOnly: d.readOnly(),
	}
}

// AppendConnectResponse appends r.
func AppendConnectResponse(b []byte, r ConnectResponse) []byte {
	b = AppendInt64(AppendInt32(AppendInt32(b, protocolVersion), r.TimeoutMillis), r.SessionID)
	return appendReadOnly(AppendBuffer(b, r.Password), r.ReadOnly)
}

// ConnectResponse reads a ConnectResponse.
func (d *Decoder) ConnectResponse() ConnectResponse {
	d.Int32() // the protocol version
	return ConnectResponse{
		TimeoutMillis: d.Int32(), SessionID: d.Int64(), Password: d.Buffer(), ReadOnly: d.readOnly(),
	}
}

func appendReadOnly(b []byte, flag ReadOnlyFlag) []byte {
	if !flag.Present {
		return b
	}
	return AppendBool(b, flag.Set)
}

func (d *Decoder) readOnly() ReadOnlyFlag {
	if len(d.rest) == 0 {
		return ReadOnlyFlag{}
	}
	return ReadOnlyFlag{Present: true, Set: d.Bool()}
}
