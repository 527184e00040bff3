// Four workers fill maps, and pass their results through channels, beside a ticker and the collector.
package main

import (
	"fmt"
	"runtime"
	"time"
)

func work(jobs <-chan int, results chan<- int) {
	for job := range jobs {
		seen := map[int][]byte{}
		for i := 0; i < 200; i++ {
			seen[i*job] = make([]byte, 256)
		}
		for key := range seen {
			results <- key
			break
		}
	}
}

func main() {
	jobs, results := make(chan int), make(chan int, 4)
	for i := 0; i < 4; i++ {
		go work(jobs, results)
	}
	go func() {
		for job := 1; job <= 100; job++ {
			jobs <- job
		}
	}()
	ticker, sum, ticks := time.NewTicker(time.Millisecond), 0, 0
	for left := 100; left > 0; {
		select {
		case key := <-results:
			sum, left = sum*31+key, left-1
		case <-ticker.C:
			ticks++
		}
	}
	fmt.Println(runtime.NumCPU(), sum, ticks)
}
