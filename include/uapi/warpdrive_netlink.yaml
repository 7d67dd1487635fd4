# SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR BSD-3-Clause)
# Specifies the generic netlink family. After a change, run "make netlink".
# Values follow from the order, so add only at the end of a list.
---
name: warpdrive
protocol: genetlink-c
doc: Lists accelerators and their queues, and reports events. It needs no privilege.
uapi-header: warpdrive_netlink.h
c-family-name: wd-genl-name
c-version-name: wd-genl-version
max-by-define: true

definitions:
  - name: device-size
    name-prefix: wd-genl-
    type: const
    value: 64
    doc: A device's name fits in this many bytes, with its NUL.
  - {name: class, type: enum, header: uapi/warpdrive.h, entries: [fair, realtime]}
  - name: event
    enum-name: wd-event
    name-prefix: wd-event-
    type: enum
    value-start: 1
    entries: [added, removed, fault, timeout, reset, isolated]

attribute-sets:
  - name: warpdrive
    enum-name: wd-attribute
    name-prefix: wd-a-
    attributes:
      - {name: pad, type: pad}
      - {name: device, type: string, checks: {max-len: 63}, doc: The device's name.}
      - {name: api, type: string, doc: The version of the hardware's interface.}
      - {name: queues, type: u32, doc: How many queues can be open.}
      - {name: free-queues, type: u32, doc: How many more queues can be opened.}
      - {name: workers, type: u32, doc: How many queues can run at once.}
      - {name: isolated, type: u32, doc: 1 if the device is out of service.}
      - {name: resets, type: u64, doc: Resets since the device appeared.}
      - {name: instructions, type: u64, doc: Instructions executed.}
      - {name: jobs, type: u64, doc: Jobs that have ended with any status.}
      - {name: bytes, type: u64, doc: Input that the jobs consumed.}
      - {name: faults, type: u64, doc: Page faults served.}
      - {name: queue, type: u32, doc: The queue's id. It is reused after the queue closes.}
      - {name: cookie, type: u64, doc: A number for the queue that is never reused.}
      - {name: pid, type: u32, doc: The process that opened the queue.}
      - {name: uid, type: u32, doc: The opener's effective user id.}
      - {name: process, type: string, doc: The opener's name. It is absent after the exit.}
      - {name: class, type: u32, enum: class, doc: The scheduling class.}
      - {name: weight, type: u32, doc: The process's share. It is 1024 at nice 0.}
      - {name: time-ns, type: u64, doc: The device's time that the queue has used.}
      - {name: bad-accesses, type: u64, doc: Jobs that ended at an address out of reach.}
      - {name: timeouts, type: u64, doc: Jobs that were ended for exceeding max_job_ms.}
      - {name: event, type: u32, enum: event, doc: What has happened.}
      - {name: address, type: u64, display-hint: hex, doc: The last bad address.}

operations:
  enum-name: wd-command
  name-prefix: wd-cmd-
  list:
    - name: get-devices
      doc: Lists all devices, or the one that the request names.
      attribute-set: warpdrive
      dump:
        pre: wd-dump-start
        post: wd-dump-done
        request: {attributes: [device]}
        reply:
          attributes: [device, api, queues, free-queues, workers, isolated, resets, jobs, bytes,
                       faults, instructions]
    - name: get-queues
      doc: Lists the queues that the client may see, on all devices or on one.
      attribute-set: warpdrive
      dump:
        pre: wd-dump-start
        post: wd-dump-done
        request: {attributes: [device]}
        reply:
          attributes: [device, queue, cookie, pid, uid, process, class, weight, time-ns, jobs,
                       bytes, faults, bad-accesses, timeouts]
    - name: subscribe
      doc: Asks for events on this socket, until it is closed.
      attribute-set: warpdrive
      do: {}
    - name: event
      doc: The kernel sends this to each subscriber, with the attributes that it may see.
      attribute-set: warpdrive
      event:
        attributes: [event, device, queue, cookie, pid, uid, process, class, weight, time-ns, jobs,
                     bytes, faults, bad-accesses, timeouts, address]
