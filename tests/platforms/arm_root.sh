#!/bin/sh
# Usage: arm_root.sh ROOT
# Unpacks Debian 12's aarch64 Python 3.11 into ROOT, and writes ROOT/python, which runs it under qemu.
# Needs Debian's mmdebstrap and qemu-user-static. A finished ROOT is left as it is.
set -eu
root=$(realpath -m "$1")
[ -x "$root/python" ] && exit 0
for program in mmdebstrap qemu-aarch64-static; do
    command -v "$program" >/dev/null || {
        echo "$program is missing; run: sudo apt-get install mmdebstrap qemu-user-static" >&2
        exit 2
    }
done
mkdir -p "$(dirname "$root")"
mmdebstrap --quiet --variant=extract --architectures=arm64 --include=python3,libstdc++6 bookworm "$root"

# qemu looks for a file under ROOT first. LiteRT crashes unless this one describes an Arm CPU.
mkdir -p "$root/proc"
for core in $(seq 0 $(($(nproc --all) - 1))); do
    printf 'processor\t: %s\nBogoMIPS\t: 108.00\nFeatures\t: fp asimd evtstrm crc32 cpuid\n' "$core"
    printf 'CPU implementer\t: 0x41\nCPU architecture: 8\nCPU variant\t: 0x0\n'
    printf 'CPU part\t: 0xd08\nCPU revision\t: 3\n\n'
done >"$root/proc/cpuinfo"
# For the same reason, these would hide the host's own.
rm -rf "$root/dev" "$root/tmp" "$root/var"

cat >"$root/python" <<'END'
#!/bin/sh
root=$(dirname "$(realpath "$0")")
exec qemu-aarch64-static -cpu cortex-a72 -L "$root" "$root/usr/bin/python3.11" "$@"
END
chmod +x "$root/python"
