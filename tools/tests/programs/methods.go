// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Methods, closures and generic code, on top of the runtime's assembly.
package main

type counter struct{ n int }

//go:noinline
func (c *counter) add(n int) { c.n += n }

//go:noinline
func each[T any](items []T, f func(T)) {
	for _, item := range items {
		f(item)
	}
}

func main() {
	var c counter

	each([]int{1, 2, 3}, func(n int) { c.add(n) })
	println(c.n)
}
