# SPDX-License-Identifier: MIT
"""usage: streams.py FILE [COMMAND]

Compresses FILE to files of gzip's format here, for gzip to judge, and restores them.
Each step must move the counter of $WD_DEVICE. With a COMMAND that removes the
device, it runs that in the middle of two streams.
"""
import os
import sys
import zlib

GZIP = 16 + zlib.MAX_WBITS
with open(sys.argv[1], 'rb') as source:
    plain = source.read()
half = len(plain) // 2


def counter():
    with open(f'/sys/class/uacce/{os.environ["WD_DEVICE"]}/stats/bytes') as stats:
        return int(stats.read())


def offloaded(function, data, *args):
    before = counter()
    result = function(data, *args)
    taken = counter() - before
    if taken < len(data) // 2:
        sys.exit(f'{function.__name__}: the device took {taken} of {len(data)} bytes')
    return result


def expect(restored):
    if restored != plain:
        sys.exit('the data has changed')


def save(name, packed):
    with open(name, 'wb') as output:
        output.write(packed)


def with_the_device():
    expect(offloaded(zlib.decompress, offloaded(zlib.compress, plain, 1)))
    save('whole.gz', offloaded(zlib.compress, plain, 1, GZIP))

    packer = zlib.compressobj(1, wbits=GZIP)
    first = offloaded(packer.compress, plain[:half]) + packer.flush(zlib.Z_SYNC_FLUSH)
    for name, stream in ('copy.gz', packer.copy()), ('original.gz', packer):
        save(name, first + offloaded(stream.compress, plain[half:]) + stream.flush())

    packer = zlib.compressobj(1, zdict=plain[:20000])
    packed = offloaded(packer.compress, plain) + packer.flush()
    unpacker = zlib.decompressobj(zdict=plain[:20000])
    expect(offloaded(unpacker.decompress, packed + b'more'))
    if unpacker.unused_data != b'more':
        sys.exit(f'{unpacker.unused_data} follows the stream')


def across_its_removal(command):
    whole = offloaded(zlib.compress, plain, 1)
    cut = len(whole) * 3 // 4
    packer, unpacker = zlib.compressobj(1, wbits=GZIP), zlib.decompressobj()
    packed = offloaded(packer.compress, plain[:half])
    restored = offloaded(unpacker.decompress, whole[:cut])
    if os.system(command) or os.path.exists(f'/sys/class/uacce/{os.environ["WD_DEVICE"]}'):
        sys.exit('the device is still there')
    save('removed.gz', packed + packer.compress(plain[half:]) + packer.flush())
    expect(restored + unpacker.decompress(whole[cut:]))
    if not unpacker.eof:
        sys.exit('the stream has not ended')


if len(sys.argv) > 2:
    across_its_removal(sys.argv[2])
else:
    with_the_device()
