#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""A binding of libsqtrace, written from its headers alone. It saves what it reads as JSON.

usage: binding.py LIBRARY CAPTURE [KERNEL]
"""
import json
import sys
from ctypes import (CDLL, CFUNCTYPE, POINTER, Structure, byref, c_char_p, c_double, c_int, c_size_t,
                    c_uint32, c_uint64, c_void_p, sizeof)


def struct(*groups):
    fields = [(name, kind) for kind, names in groups for name in names.split()]
    return type('Struct', (Structure,), {'_fields_': fields})


def sized(kind, **values):
    return kind(size=sizeof(kind), **values)


Options = struct((c_size_t, 'size views'), (c_uint64, 'threads name_width flags'), (c_char_p, 'kernel'))
Info = struct((c_size_t, 'size rows columns'))
Column = struct((c_size_t, 'size'), (c_char_p, 'name'))
Cell = struct((c_size_t, 'size'), (c_uint64, 'type integer'), (c_double, 'real'), (c_char_p, 'text'))
Event = struct((c_uint32, 'kind cu simd slot'), (c_uint64, 'wave_begin time stall duration'),
               (c_char_p, 'name'), (c_uint64, 'known object number vaddr'))
Instruction = struct((c_uint64, 'stream'), (POINTER(Event), 'event'), (c_uint64, 'exposed'),
                     (c_char_p, 'kernel unit state text'))
lib = CDLL(sys.argv[1])
lib.sqtrace_view_name.restype = c_char_p


def call(name, *arguments):
    arguments = [c_size_t(each) if isinstance(each, int) else each for each in arguments]
    if getattr(lib, 'sqtrace_' + name)(*arguments, None):
        sys.exit(name + ' failed')


def read_view(analysis, name):
    view, info, column, cell = c_void_p(), sized(Info), sized(Column), sized(Cell)
    call('view_open', analysis, name, 0, byref(view))
    call('view_info', view, byref(info))
    rows = [{} for _ in range(info.rows)]
    for index in range(info.columns):
        call('view_column', view, index, byref(column))
        for row in range(info.rows if column.name else 0):
            call('view_cell', view, row, index, byref(cell))
            rows[row][column.name.decode()] = [None, cell.integer, round(cell.real, 4),
                                               (cell.text or b'').decode()][cell.type]
    lib.sqtrace_view_close(view)
    return rows


def read_instructions(analysis):
    rows = []

    @CFUNCTYPE(c_int, c_void_p, POINTER(POINTER(Instruction)), c_size_t)
    def visit(_, batch, count):
        for insn, event in ((each[0], each[0].event[0]) for each in batch[:count]):
            rows.append({'stream_index': insn.stream, 'slot': event.slot, 'time': event.time,
                         'stall': event.stall, 'category': event.name.decode(), 'vaddr': event.vaddr,
                         'exposed': insn.exposed, 'kernel': insn.kernel.decode(),
                         'unit': insn.unit.decode(), 'state': insn.state.decode(),
                         'instruction': insn.text.decode()})
        return 0

    call('analysis_instructions', analysis, visit, None)
    return rows


def save(name, rows):
    with open(name + '.json', 'w') as file:
        json.dump(rows, file)


def main():
    capture, analysis = c_void_p(), c_void_p()
    options = sized(Options, kernel=sys.argv[3].encode() if sys.argv[3:] else None)
    call('capture_open', byref(c_char_p(sys.argv[2].encode())), 1, None, byref(capture))
    call('analysis_open', capture, byref(options), byref(analysis))
    index = 0
    while name := lib.sqtrace_view_name(c_size_t(index)):
        if not name.startswith(b'summary.') and not (options.kernel and name == b'counter'):
            save('view-' + name.decode(), read_view(analysis, name))
        index += 1
    save('instructions', read_instructions(analysis))


main()
