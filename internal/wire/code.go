package wire

import "strconv"

// A Code is the outcome of a request. Every Code but OK is an error, for use with errors.Is.
type Code int32

// ZooKeeper's outcomes.
const (
	OK                         Code = 0
	ErrSystem                  Code = -1
	ErrRuntimeInconsistency    Code = -2
	ErrDataInconsistency       Code = -3
	ErrConnectionLoss          Code = -4
	ErrMarshalling             Code = -5
	ErrUnimplemented           Code = -6
	ErrOperationTimeout        Code = -7
	ErrBadArguments            Code = -8
	ErrUnknownSession          Code = -12
	ErrNewConfigNoQuorum       Code = -13
	ErrReconfigInProgress      Code = -14
	ErrAPI                     Code = -100
	ErrNoNode                  Code = -101
	ErrNoAuth                  Code = -102
	ErrBadVersion              Code = -103
	ErrNoChildrenForEphemerals Code = -108
	ErrNodeExists              Code = -110
	ErrNotEmpty                Code = -111
	ErrSessionExpired          Code = -112
	ErrInvalidCallback         Code = -113
	ErrInvalidACL              Code = -114
	ErrAuthFailed              Code = -115
	ErrSessionMoved            Code = -118
	ErrNotReadOnly             Code = -119
	ErrEphemeralOnLocalSession Code = -120
	ErrNoWatcher               Code = -121
	ErrRequestTimeout          Code = -122
	ErrReconfigDisabled        Code = -123
	ErrSASLRequired            Code = -124
	ErrQuotaExceeded           Code = -125
	ErrThrottled               Code = -127
)

// Err returns nil for OK and otherwise the code itself.
func (c Code) Err() error {
	if c == OK {
		return nil
	}
	return c
}

// Error returns the name that Java's client prints after "KeeperErrorCode = ".
func (c Code) Error() string {
	if name, ok := codeNames[c]; ok {
		return name
	}
	return "Unknown error " + strconv.Itoa(int(c))
}

var codeNames = map[Code]string{
	OK:                         "ok",
	ErrSystem:                  "SystemError",
	ErrRuntimeInconsistency:    "RuntimeInconsistency",
	ErrDataInconsistency:       "DataInconsistency",
	ErrConnectionLoss:          "ConnectionLoss",
	ErrMarshalling:             "MarshallingError",
	ErrUnimplemented:           "Unimplemented",
	ErrOperationTimeout:        "OperationTimeout",
	ErrBadArguments:            "BadArguments",
	ErrUnknownSession:          "Unknown session",
	ErrNewConfigNoQuorum:       "NewConfigNoQuorum",
	ErrReconfigInProgress:      "ReconfigInProgress",
	ErrAPI:                     "APIError",
	ErrNoNode:                  "NoNode",
	ErrNoAuth:                  "NoAuth",
	ErrBadVersion:              "BadVersion",
	ErrNoChildrenForEphemerals: "NoChildrenForEphemerals",
	ErrNodeExists:              "NodeExists",
	ErrNotEmpty:                "Directory not empty",
	ErrSessionExpired:          "Session expired",
	ErrInvalidCallback:         "Invalid callback",
	ErrInvalidACL:              "InvalidACL",
	ErrAuthFailed:              "AuthFailed",
	ErrSessionMoved:            "Session moved",
	ErrNotReadOnly:             "Not a read-only call",
	ErrEphemeralOnLocalSession: "Ephemeral node on local session",
	ErrNoWatcher:               "No such watcher",
	ErrRequestTimeout:          "Request timeout",
	ErrReconfigDisabled:        "Reconfig is disabled",
	ErrSASLRequired:            "Session closed because client failed to authenticate",
	ErrQuotaExceeded:           "Quota has exceeded",
	ErrThrottled:               "Op throttled due to high load",
}
