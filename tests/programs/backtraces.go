// Prints its own backtrace, as folded names, each time that it calls mark().
package main

import (
	"os"
	"runtime"
	"strings"
	"sync"
	"time"
)

var sink int

//go:noinline
func mark() {}

//go:noinline
func point() {
	var callers [256]uintptr
	var names []string
	frames := runtime.CallersFrames(callers[:runtime.Callers(1, callers[:])])
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		names = append([]string{frame.Function}, names...)
	}
	os.Stdout.WriteString(strings.Join(names, ";") + "\n")
	mark()
}

//go:noinline
func receive(c chan int) {
	<-c
	point()
}

//go:noinline
func growing(depth int) int {
	var room [64]int
	if depth == 0 {
		point()
		return 0
	}
	room[depth] = growing(depth - 1)
	return room[sink&63]
}

//go:noinline
func panicking() {
	panic("recovered")
}

//go:noinline
func recovering() {
	defer func() { recover() }()
	panicking()
}

// It makes no call, so only a signal can preempt it.
//
//go:noinline
func spin() {
	for i := 0; i < 300000; i++ {
		sink += i
	}
}

func main() {
	var group sync.WaitGroup
	c := make(chan int)
	group.Add(3)
	go func() {
		for i := 0; i < 10; i++ {
			receive(c)
			growing(5 * i)
		}
		group.Done()
	}()
	go func() {
		for i := 0; i < 10; i++ {
			receive(c)
			recovering()
			spin()
			point()
		}
		group.Done()
	}()
	go func() {
		for i := 0; i < 20; i++ {
			c <- i
			time.Sleep(time.Microsecond)
			point()
			if i%8 == 0 {
				runtime.GC()
			}
		}
		group.Done()
	}()
	group.Wait()
	point()
}
