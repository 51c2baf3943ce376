#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# lint.sh [FILE...]: run every checker that applies; with no FILE, on the whole tree,
# and with builds in which a warning is an error.

# shellcheck source=selftests/vm/lib.sh
. "$(dirname "$0")/../selftests/vm/lib.sh"

# Advice that names the kernel's own macros and functions.
KERNEL_ONLY=PREFER_DEFINED_ATTRIBUTE_MACRO,PREFER_KERNEL_TYPES,PREFER_FALLTHROUGH,VOLATILE,ARRAY_SIZE
KERNEL_ONLY+=,STRCPY,STRNCPY,STRLCPY,SSCANF_TO_KSTRTO,CONST_STRUCT,SPLIT_STRING,USE_NEGATIVE_ERRNO
KERNEL_ONLY+=,ENOSYS,INLINE,PREFER_ETHER_ADDR_COPY,EMBEDDED_FUNCTION_NAME,VSPRINTF_SPECIFIER_PX
KERNEL_ONLY+=,STATIC_CONST_CHAR_ARRAY,COMPLEX_MACRO
# Layout is clang-format's to decide.
LAYOUT=LEADING_SPACE,CODE_INDENT,SUSPECT_CODE_INDENT,OPEN_BRACE,SPACING,POINTER_LOCATION
# The kernel's macros take the size of pointers, repeat branches and set `x = x` on purpose.
KERNEL_IDIOMS=-bugprone-sizeof-expression,-bugprone-branch-clone,-clang-analyzer-core.uninitialized.Assign

failed=()

# check NAME PATTERN COMMAND...: run COMMAND on the files that match.
check() {
	local chosen

	mapfile -t chosen < <(printf '%s\n' "${files[@]}" | grep -P "$2")
	((${#chosen[@]})) || return 0
	say LINT "$1 (${#chosen[@]} files)"
	"${@:3}" "${chosen[@]}" || failed+=("$1")
}

in_parallel() { xargs -d '\n' -P "$(nproc)" "$@"; }

checkpatch() {
	printf '%s\n' "${@:2}" | in_parallel -n 8 "$linux/scripts/checkpatch.pl" --no-tree --file \
		--quiet --terse --no-summary --show-types --ignore "$LAYOUT,$1"
}

# tidy FLAGS-VARIABLE CHECKS FILE...
tidy() {
	local -n flags=$1

	# At its default depth the analyser takes half an hour, most of it inside macros.
	flags+=('-DPMUSTALL_VERSION="0"' -Xclang -analyzer-config -Xclang max-nodes=10000)
	printf '%s\n' "${@:3}" | in_parallel -I{} clang-tidy --quiet --checks="$2" {} -- "${flags[@]}" 2>&1 |
		sed '/^[0-9]* warnings* generated/d'
}

tidy_user() {
	local user_flags

	# shellcheck disable=SC2034 # tidy takes it by name
	mapfile -t user_flags < <(make -s -C selftests print-flags)
	tidy user_flags "$@"
}

# tidy_kernel ARCH KERNEL FILE...
tidy_kernel() {
	local arch=${1/amd64/x86} build common kernel_flags

	arch=${arch/armhf/arm}
	build=$(kernel_dir "$1" "$2")/build
	common=$(echo "$build"/../*-common)
	# shellcheck disable=SC2034 # tidy takes it by name
	kernel_flags=(--target="$(triplet "$1")" -std=gnu11 -nostdinc -O2 -w -D__KERNEL__ -DMODULE
		-DCC_USING_FENTRY -D'KBUILD_MODNAME="pmustall"' -Ikmod -Iuapi
		-isystem{"$common/arch/$arch/include","$build/arch/$arch/include/generated"}{,/uapi}
		-isystem{"$common/include","$build/include"}{,/uapi} -isystem"$build/include/generated/uapi"
		-include linux/kconfig.h -include linux/compiler_types.h -include kmod/compat.h)
	[[ $1 != armhf ]] || kernel_flags+=(-D__LINUX_ARM_ARCH__=7)
	[[ $2 == 6.1 ]] || kernel_flags+=(-DHAVE_vm_flags_mod)
	tidy kernel_flags "$KERNEL_IDIOMS" "${@:3}"
}

# strict_module ARCH: sparse, W=1 and -Werror.
strict_module() {
	local kernel

	kernel=$(kernel_dir "$1" 6.12)
	kbuild "$1" "$kernel" "$TOP/build/lint/${kernel##*/}" W=1 C=2 CF=-Wsparse-error KCFLAGS=-Werror
}

# tsort refuses a circle, and names its folders.
folder_order() {
	grep -rE --include='*.[ch]' '^#include "[a-z_]+/' tools |
		sed -E 's|^tools/([^/]+)/[^"]*"([^/]+)/.*|\1 \2|' | sort -u | tsort >/dev/null
}

matrix() { "$VM/lint-matrix.sh"; }

strict_programs() {
	make -s -j"$(nproc)" -C selftests WERROR=1 BUILD="$TOP/build/lint" \
		TOOLS_ARGS="O=$TOP/build/lint/tools" all >/dev/null &&
		make -s -C tools WERROR=1 O="$TOP/build/lint/tools" "$TOP/build/lint/tools/counting-reader" >/dev/null
}

if (($#)); then
	mapfile -t files < <(realpath -e --relative-to="$TOP" "$@")
	((${#files[@]} == $#)) || exit 2
	cd "$TOP"
else
	cd "$TOP"
	mapfile -t files < <(git ls-files)
fi
linux=$(linux_source)

check clang-format '\.[ch]$' clang-format --dry-run --Werror
check shellcheck '\.sh$|^\.ci/run$|/init$|\.bash$' shellcheck --external-sources
check 'no circle of includes' '^tools/.*\.[ch]$' folder_order
check 'the matrix' '^selftests/(matrix|module|reader|bench|real)/' matrix
check 'checkpatch, module' '^(?!kmod/compat.h)(kmod|uapi)/.*\.[ch]$' checkpatch ''
check 'checkpatch, compat.h' '^kmod/compat.h$' checkpatch LINUX_VERSION_CODE,CONSTANT_COMPARISON
check 'checkpatch, user space' '^(?!kmod|uapi).*\.[ch]$' checkpatch "$KERNEL_ONLY"
check 'clang-tidy, tools' '^tools/.*\.c$' tidy_user ''
# A test is a process of its own that ends at its first failed assertion, so it need not free.
check 'clang-tidy, tests' '^selftests/(?!vm/(model|sparc)/).*\.c$' tidy_user -clang-analyzer-unix.Malloc
# sparc64's files need its kernel, so only make test-all compiles them, with -Werror.
# Later kernels' per-CPU variables use a GCC extension.
check 'clang-tidy, module' '^kmod/(?!.*arm|.*sparc|tests/).*\.c$' tidy_kernel amd64 6.1
check 'clang-tidy, arm64' '^kmod/(?!arch/arm\.c).*arm.*\.c$' tidy_kernel arm64 6.12
check 'clang-tidy, armhf' '^kmod/arch/arm\.c$' tidy_kernel armhf 6.12
check 'sparse and W=1' '^kmod/(?!.*arm).*\.[ch]$' strict_module amd64
check 'sparse and W=1, arm64' '^kmod/.*arm.*\.[ch]$' strict_module arm64
check 'sparse and W=1, armhf' '^kmod/.*arm.*\.[ch]$' strict_module armhf
(($#)) || check -Werror '^(tools|selftests)/.*\.c$' strict_programs

((${#failed[@]} == 0)) || die "failed: $(printf '%s; ' "${failed[@]}" | sed 's/; $//')"
