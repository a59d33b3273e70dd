package apache

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// resolve returns the last zxid to import.
func (f files) resolve(at string) (int64, error) {
	at = strings.ToUpper(strings.TrimSpace(at))
	if at == "" {
		return endOfLogs, nil
	}
	// Bare digits are refused: a file name's are hex, and other tools print decimal.
	if digits, ok := strings.CutPrefix(at, "0X"); ok {
		if zxid, err := strconv.ParseUint(digits, 16, 63); err == nil {
			return int64(zxid), nil
		}
	}
	for _, layout := range []string{"2006-01-02T15:04:05Z07:00", "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04"} {
		if moment, err := time.ParseInLocation(layout, strings.Replace(at, " ", "T", 1), time.Local); err == nil {
			return f.zxidAt(moment.UnixMilli())
		}
	}
	return 0, errors.New("--at takes a zxid such as 0x1a2f, or a time such as '2026-03-01 14:30' or 2026-03-01T14:30:05Z")
}

// zxidAt returns the last transaction made at or before a time.
func (f files) zxidAt(millis int64) (int64, error) {
	var earliest int64
	for _, log := range slices.Backward(f.logs) {
		var zxid int64
		for t, err := range readLog(log.path) {
			if errors.Is(err, errTorn) {
				break
			} else if err != nil {
				return 0, err
			}
			if t.time > millis {
				earliest = t.time
				break
			}
			zxid = t.zxid
		}
		if zxid != 0 {
			return zxid, nil
		}
	}
	if earliest == 0 {
		return 0, errors.New("--at with a time needs transaction logs")
	}
	return 0, fmt.Errorf("the logs begin at %s, after %s", formatTime(earliest), formatTime(millis))
}
