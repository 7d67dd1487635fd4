# SPDX-License-Identifier: GPL-2.0-or-later
# A library of its own, so that its flags do not rebuild the rest of QEMU.
wda_nettle = dependency('nettle')
wda_lib = static_library('wda',
  files('ats.c', 'commands.c', 'device.c', 'pri.c', 'registers.c', 'workers.c'),
  files('engine/arbiter.c', 'engine/ops.c', 'engine/ring.c', 'engine/sha256.c',
        'engine/stream.c', 'engine/tlb.c', 'engine/host/algorithms.c'),
  genh,
  c_args: ['-Werror', '-DCONFIG_SOFTMMU', '-DCOMPILING_SYSTEM_VS_USER'],
  dependencies: [wda_nettle, zlib],
  build_by_default: false)
system_ss.add(declare_dependency(link_whole: wda_lib, dependencies: [wda_nettle, zlib]))
