package main

func square(n int) int {
	return n * n
}

//go:noinline
func sum(n int) (total int) {
	for i := 0; i < n; i++ {
		total += square(i)
	}
	return
}

func main() {
	println(sum(100))
}
