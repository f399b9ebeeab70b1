// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Work for a JIT compiler: makes functions, runs each until it is hot, and drops it, so that their
// memory is reused. Function N runs only after the line "N TIME", with CLOCK_MONOTONIC in ns.
const end = Date.now() + 1000 * process.argv[2];
const log = [];

for (let n = 0; Date.now() < end; n++) {
	const made = new Function(`return function made${n}(k) {
		let sum = ${n};
		for (let i = 0; i < k; i++)
			sum = (sum * 31 + i) | 0;
		return sum;
	}`)();

	log.push(`${n} ${process.hrtime.bigint()}`);
	for (let i = 0; i < 400; i++)
		made(5000);
	if (n % 20 === 0 && globalThis.gc)
		globalThis.gc();
}
console.log(log.join('\n'));
