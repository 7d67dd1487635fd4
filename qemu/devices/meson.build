# SPDX-License-Identifier: GPL-2.0-or-later
# A library of its own, so that its flags do not rebuild the rest of QEMU.
wda_libraries = [dependency('libisal'), dependency('nettle'), zlib]
idxd_sources = []
if 'x86_64-softmmu' in target_dirs
  idxd_sources = files('idxd/access.c', 'idxd/checks.c', 'idxd/commands.c',
                       'idxd/completion.c', 'idxd/device.c',
                       'idxd/engines.c', 'idxd/queues.c', 'idxd/registers.c',
                       'idxd/ops/crc.c', 'idxd/ops/deflate.c', 'idxd/ops/delta.c',
                       'idxd/ops/dif.c', 'idxd/ops/memory.c')
endif
wda_lib = static_library('wda',
  files('wda/commands.c', 'wda/device.c', 'wda/misses.c', 'wda/registers.c', 'wda/workers.c'),
  files('sva/ats.c', 'sva/cache.c', 'sva/function.c', 'sva/loader.c', 'sva/pri.c',
        'sva/stall.c', 'sva/transfer.c'),
  files('remote/device.c', 'remote/link.c', 'remote/messages.c', 'remote/peer.c',
        'remote/ports.c'),
  files('engine/mmu/tlb.c'),
  files('engine/process/algorithms.c', 'engine/process/deflate.c', 'engine/process/inflate.c'),
  files('engine/ops/codec.c', 'engine/ops/memory.c', 'engine/ops/sha256.c',
        'engine/ops/step.c', 'engine/ops/thread.c', 'engine/ops/wait.c'),
  files('engine/sched/arbiter.c', 'engine/sched/device.c', 'engine/sched/queue.c',
        'engine/sched/ring.c', 'engine/sched/streams.c', 'engine/sched/worker.c'),
  files('engine/rv/atomic.c', 'engine/rv/compressed.c', 'engine/rv/decode.c',
        'engine/rv/divide.c', 'engine/rv/float.c', 'engine/rv/memory.c',
        'engine/rv/quickfloat.c', 'engine/rv/run.c', 'engine/rv/softfloat.c',
        'engine/rv/trace.c'),
  files('engine/jit/cache.c', 'engine/jit/compiler.c', 'engine/jit/discover.c',
        'engine/jit/fetch.c', 'engine/jit/pages.c', 'engine/jit/region.c', 'engine/jit/run.c',
        'engine/jit/spawn.c', 'engine/jit/targets.c'),
  idxd_sources,
  genh,
  # Without the last two, gcc merges the interpreter's jumps into one.
  c_args: ['-Werror', '-DCONFIG_SOFTMMU', '-DCOMPILING_SYSTEM_VS_USER',
           '-fno-gcse', '-fno-crossjumping'],
  dependencies: wda_libraries,
  build_by_default: false)
# Models from outside the tree are shared objects, and call into the executable.
system_ss.add(declare_dependency(link_whole: wda_lib, link_args: ['-Wl,--export-dynamic', '-ldl'],
                                 dependencies: wda_libraries))
