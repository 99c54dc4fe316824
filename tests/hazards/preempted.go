// Go preempts its threads with SIGURG, on the signal stack that it finds, and starts children itself.
package main

// static void spin(void) { for (volatile int i = 0; i < 1000000; i++) continue; }
import "C"

import (
	"fmt"
	"os/exec"
	"runtime"
	"time"
)

//export Collect
func Collect() {
	for i := 0; i < 4; i++ {
		go func() {
			for {
			}
		}()
	}
	for start := time.Now(); time.Since(start) < 300*time.Millisecond; {
		C.spin()
		runtime.GC()
	}
}

func main() {
	Collect()
	output, problem := exec.Command("echo", "child").Output()
	fmt.Println(string(output), problem)
}
