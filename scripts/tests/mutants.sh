#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# scripts/checks/mutants: bad records are named, a mutant acts only when it is switched on,
# and only a test that fails counts as a catch.  No kernel is built or booted.

. "$(dirname "$0")/fake-project"

mutants=$PROJECT/scripts/checks/mutants
records=$PROJECT/scripts/data/mutants/sums
export MMAP3_BUILD=$TMP/build

# stand_in SCRIPT: replaces one of the workbench's scripts with the text on stdin.
stand_in() {
	{ echo '#!/bin/bash'; cat; } >"$PROJECT/scripts/$1"
}

# record NAME CODE BECOMES [TEST [FILE]]
record() {
	printf 'Mutant: %s\nBreaks: The sum.\nTest: %s\nFile: %s\nCode: %s\nBecomes: %s\n\n' \
		"$1" "${4:-sum_test sum.small.right}" "${5:-kernel/sum.c}" "$2" "$3"
}

# refused NAME REGEX: --check fails on the records on stdin, with that message.
refused() {
	cat >"$records"
	run "$mutants" --check
	like "$1" "$status $err" "^1 .*$2"
}

# The "kernel" is a program that prints a sum, and its boot parameter is its argument.
mkdir -p "$TMP"/{src/kernel,include/linux} "$PROJECT/selftests"
cat >"$TMP/src/kernel/sum.c" <<-'END'
	#include <stdio.h>
	int main(void)
	{
		int a[] = { 1, 2 }, sum = a[0] +
			a[1];

		if (sum > 0)
			sum *= 2;
		else
			sum = 0;
		printf("%d\n", sum);
	}
END
cat >"$TMP/include/linux/moduleparam.h" <<-'END'
	#include <stdlib.h>
	#define core_param(name, var, type, mode) \
		__attribute__((constructor)) void set(void) { var = atoi(getenv(#name)); }
END
echo '#include "sum.h"' >"$PROJECT/selftests/sum_test.c"
printf '%s\n' 'FIXTURE_VARIANT_ADD(sum, small) {};' 'TEST_F(sum, right)' 'TEST(alone)' >"$PROJECT/selftests/sum.h"
stand_in source <<<"echo '$TMP/src'"
rm "$PROJECT"/scripts/data/mutants/*

refused "code that has gone is reported with its record" \
	"sums:1: old: no longer applies: kernel/sum.c lacks 'a\[2\]'" < <(record old 'a[2]' 0)
refused "so is a file that has gone" "old: no longer applies: there is no mm/gone.c" \
	< <(record old sum 0 '' mm/gone.c)
refused "code that is there twice" "twice: is ambiguous" < <(record twice 'sum =' 0)
refused "two mutants of the same code" "inner: changes the same code as outer" \
	< <(record outer 'sum > 0' 0; record inner 'sum > {{0}}' 1)
refused "a name that is taken" "sums:8: one: the name is taken, at .*sums:1" \
	< <(record one 'a[0]' 0; record one 'a[1]' 0)
refused "a missing field" "one: the record has no Test" < <(record one 'a[0]' 0 | grep -v ^Test)
refused "a misspelt one" "'Becoms: 0' is not a field" < <(record one 'a[0]' 0 | sed s/Becomes/Becoms/)
refused "a missing blank line" "a second Mutant" < <({ record one 'a[0]' 0; record two 'a[1]' 0; } | grep .)
refused "a Code without its Becomes" "each Code needs one Becomes" < <(record one 'a[0]' $'0\nCode: a[1]')
refused "a mark that is not closed" "may mark one part" < <(record one 'sum > {{0' 1)
refused "an expression that is left out" "must become an expression" < <(record one 'a[0]' nothing)
refused "a header that everything includes" "would rebuild" < <(record one a 0 '' include/linux/mm.h)
refused "a program that does not exist" "no test 'gone_test'" < <(record one 'a[0]' 0 gone_test)
refused "a case without its variant" "no test 'sum_test sum.right'" < <(record one 'a[0]' 0 'sum_test sum.right')
refused "every bad record, and not only the first" "one: no longer.*two: no longer" \
	< <(record one 'a[2]' 0; record two 'a[3]' 0)
refused "no records at all" "has no mutants" </dev/null

{
	record difference 'a[0] + a[1]' $'a[0] -\n  a[1]'
	record not-doubled 'sum *= 2;' nothing 'sum_test global.alone'
	record harmless 'if (sum > {{0}})' 1 sum_test
} >"$records"
run "$mutants" --check
is "good records pass" "$status $out" "0 3 mutants apply, and their tests exist"
run "$mutants" --list 'not-*'
like "a wildcard chooses among them" "$status $out" '^0 not-doubled +The sum\.$'
run "$mutants" --check sums
like "as does the name of their file" "$status $out" '^0 3 mutants'
run "$mutants" nonesuch
like "an unknown name is refused" "$status $err" "^2 .*no mutant matches 'nonesuch'"

stand_in selftests <<<'echo /nowhere'
stand_in kernel <<-END
	cp -r '$TMP/src/.' '$TMP/built' && git -C '$TMP/built' apply "\$2" &&
		gcc -I'$TMP/include' -o '$TMP/image' '$TMP/built/kernel/sum.c' && echo '$TMP/image'
END
# Each test expects the sum 6.  $MISHAP is what happens to a guest with mutant $VICTIM.
stand_in vm <<-'END'
	image=$2 console=$7
	export "${5?}"
	shift 14
	[ "$mutant" = "${VICTIM-}" ] || MISHAP=
	echo booting >"$console"
	[ "$MISHAP" != no-boot ] || { echo 'Kernel panic' >>"$console"; exit 122; }
	[ "$MISHAP" != early-warning ] || echo 'WARNING: early' >>"$console"
	for test; do
		printf '#### start %s\n#  RUN  %s ...\n' "$test" "${test#* }"
		echo "running $test" >>"$console"
		if [ "$MISHAP" = crash ]; then
			echo 'Oops: 0000' >>"$console"
			exit 122
		elif [ "$MISHAP" = skip ]; then
			printf 'ok 1 %s # SKIP why\n#### status 0\n' "${test#* }"
		elif [ "$("$image")" = 6 ]; then
			printf 'ok 1 %s\n#### status 0\n' "${test#* }"
		else
			printf 'not ok 1 %s\n#### status 1\n' "${test#* }"
		fi
	done
	[[ $MISHAP = *warning ]] || exit 0
	echo 'WARNING: late' >>"$console"
	exit 121
END

run "$mutants" difference not-doubled
like "a changed expression is caught, by name" "$out" 'caught +difference +sum_test sum\.small\.right'
like "and a statement that is left out" "$out" 'caught +not-doubled +sum_test global\.alone'
like "which passes" "$status $out" '^0 .*2 caught, 0 survived, 0 without a result$'
run "$mutants"
like "a harmless mutant survives, and fails the run" "$status $out" '^1 .*SURVIVED +harmless.*2 caught, 1 survived'

# mishap NAME MISHAP NUMBER REGEX
mishap() {
	MISHAP=$2 VICTIM=$3 run "$mutants" harmless
	like "$1" "$status $out$err" "$4"
}

mishap "a skip is not a catch" skip 3 '^1 ERROR +harmless.*skipped'
mishap "nor is a failure to boot" no-boot 3 '^1 ERROR +harmless.*before the test began'
mishap "nor a warning during the boot" early-warning 3 '^1 ERROR +harmless.*before the test began'
mishap "a warning in the test is one, and is called so" warning 3 '^0 caught +harmless.*by a kernel warning'
mishap "as is a crash" crash 3 '^0 caught +harmless.*by a kernel crash'
mishap "a test that skips with no mutant stops the run" skip 0 '^1 .*even with no mutant.*sum_test$'
mishap "as does a warning then" warning 0 '^1 .*the boot with no mutant failed'

tap_done
