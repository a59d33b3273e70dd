//go:build !unix

package cmd

func allowBackgroundReads() {}
