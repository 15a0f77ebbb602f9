#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""usage: as_viewer.py FOLDER GFXIP STATS WAVES TRACE

Writes the viewer folder that rocprofv3 would make of one dispatch, from the listing of its code
and the tables of what AMD's decoder found in a reference capture.
"""
import collections
import csv
import json
import pathlib
import sys

CATEGORIES = "NONE SMEM SALU VMEM FLAT LDS VALU JUMP NEXT IMMED CONTEXT MESSAGE BVH".split()

folder, gfxip, stats, waves, trace = sys.argv[1:]


def rows(path):
    with open(path, newline="") as file:
        for row in list(csv.reader(file))[1:]:
            yield [int(cell) if cell.isdigit() else cell for cell in row]


def write(name, value):
    pathlib.Path(folder, name).write_text(json.dumps(value, sort_keys=True))


code = [[row[2], 0, line, row[7], *row[:2], *row[3:7]] for line, row in enumerate(rows(stats))]
lines = {tuple(row[4:6]): row[2] for row in code}
write("code.json", {"code": code})
write("filenames.json", {"gfxip": int(gfxip)})

instructions = collections.defaultdict(list)
for *wave, time, stall, duration, category, number, vaddr in rows(trace):
    row = [time, CATEGORIES.index(category), stall, duration, lines[number, vaddr]]
    instructions[tuple(wave)].append(row)

occupancy = collections.defaultdict(list, dispatches={"1": code[0][0].lstrip("; ")})
for name, cu, simd, slot, begin, end in rows(waves):
    engine = name.split("_se")[1].split(".")[0]
    occupancy[engine] += [[begin, cu, simd, slot, 1, 1], [end, cu, simd, slot, 0, 1]]
    ran = instructions.get((name, cu, simd, slot, begin))
    if ran:
        wave = {"begin": begin, "end": end, "cu": cu, "instructions": ran}
        write(f"se{engine}_sm{simd}_sl{slot}_wv{begin}.json", {"wave": wave})
write("occupancy.json", occupancy)
