# SPDX-License-Identifier: MIT
"""Prints zlib.compress's milliseconds on the corpus, once gzip has judged the output."""
import os
import struct
import subprocess
import sys
import time
import zlib


def read(path):
    with open(path, 'rb') as file:
        return file.read()


def counter():
    return int(read(f'/sys/class/uacce/{os.environ["WD_DEVICE"]}/stats/bytes'))


def as_gzip(packed, plain):
    return (b'\x1f\x8b\x08' + bytes(7) + packed[2:-4] +
            struct.pack('<II', zlib.crc32(plain), len(plain)))


files = [read(path) for path in os.environ['WD_TEST_FILES'].split(':')]
# Emulation translates code the first time that it runs.
zlib.compress(max(files, key=len)[:100000])

before, start = counter(), time.perf_counter()
outputs = [zlib.compress(plain) for plain in files]
seconds = time.perf_counter() - start
taken = counter() - before

shimmed = bool(os.environ.pop('LD_PRELOAD', None))
if taken < sum(map(len, files)) // 2 if shimmed else taken:
    sys.exit(f'the device took {taken} bytes')
restored = subprocess.run(['gzip', '-d'], input=b''.join(map(as_gzip, outputs, files)),
                          stdout=subprocess.PIPE, check=True).stdout
if restored != b''.join(files) or any(packed[-4:] != struct.pack('>I', zlib.adler32(plain))
                                      for packed, plain in zip(outputs, files)):
    sys.exit('the output is wrong')
print(seconds * 1000)
