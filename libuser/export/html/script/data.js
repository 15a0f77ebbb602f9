// SPDX-License-Identifier: MIT
// The data that the C files in the folder above wrote, and its types. Ranking, advice and the text
// of every cell come from the views there; these scripts only draw them.
'use strict';

/**
 * @typedef {string | number} Words A text, or its index in the table of texts.
 *
 * @typedef {object} Row
 * @property {Words[]} cells
 * @property {number} [kernel] The id of the kernel that it is about.
 * @property {number} [code] The id of the kernel whose listing holds its instruction.
 * @property {number} [at] That instruction's address.
 * @property {Words} [pair] In a comparison, the kernel's label, and the addresses on each side.
 * @property {number} [before]
 * @property {number} [after]
 *
 * @typedef {[heading: Words, help: Words, style: 'name' | 'address' | 'share' | 'change' | 'number']} Column
 * @typedef {{name: Words, help: Words, title: Words, subject: Words, whyEmpty: Words, notes: Words[],
 *   columns: Column[], leftOut: number}} ViewFacts
 * @typedef {ViewFacts & {rows: Row[]}} View
 *
 * @typedef {object} Remarks
 * @property {number} [heldBy] The access that held a wait the longest, and its kernel.
 * @property {number} [heldIn]
 * @property {number} [heldPercent]
 * @property {number} [accesses] All that held it at some time.
 * @property {number} [target] Of a branch.
 * @property {number} [trips] Of the last branch back to a loop's head.
 *
 * A step's gap is from the end of the one before. Its parts are pairs of a state and a time.
 * @typedef {[gap: number, length: number, figures: Words, text: Words, frame: number, parts: number[],
 *   remarks?: Remarks]} Step
 * @typedef {ViewFacts & {id: number, rows: Step[]}} Listing
 *
 * Frames are numbered from 1, and 0 is none.
 * @typedef {[file: Words, line: number, caller: number, text?: Words]} Frame
 *
 * @typedef {'causes' | 'facts' | 'findings' | 'advice' | 'loops' | 'barriers' | 'waits' | 'instructions'} SummaryView
 * @typedef {{id: number, label: Words, name: string, views: Record<SummaryView, View>}} Summary
 *
 * @typedef {[name: Words, kind: Words, weight: number, children: Box[], kernel?: number, at?: number]} Box
 * @typedef {{values: (number | null)[], times: number[]}} Series Steps, and the nanosecond at which each begins.
 * @typedef {Series & {name: Words, description: Words, unit: Words, value: number | null, suspect: number}} Counter
 *
 * An instruction's number counts from 1, and 0 is none. Times in a stretch are cycles.
 * @typedef {[text: Words, frame: number, at?: number, kernel?: number]} Site
 * @typedef {{first: number, last: number, lane?: number, barrier: number, longest: number}} Episode
 *   The arrivals at one barrier, and the late wave's lane and instructions.
 *
 * @typedef {object} Stretch
 * @property {Words} title
 * @property {Words} where
 * @property {number} kernel
 * @property {number} [cu]
 * @property {number} simd Whose pipes have lanes.
 * @property {Times} ns
 * @property {Times} cycles
 * @property {Times} opening The highlight itself.
 * @property {number} isCut
 * @property {number} chosen
 * @property {number[]} trips
 * @property {number[]} losses
 * @property {Site[]} sites
 * @property {[site: number, explanation: Words, load?: number, episode?: number][]} insns
 * @property {{name: string, isPipe: number, spans: number[]}[]} lanes A span is a gap, length, state and instruction.
 * @property {Episode[]} episodes
 *
 * @typedef {object} ComputeUnit
 * @property {string} name
 * @property {number} isTraced
 * @property {[begin: number, length: number, kernel: Words, simd: number, slot: number][]} lives
 * @property {[begin: number, end: number, waves: number[]][]} levels In place of too many lives.
 *
 * @typedef {object} Timeline Its own times are nanoseconds.
 * @property {number} begin
 * @property {number} end
 * @property {[begin: number, length: number, kernel: Words, number?: number][]} dispatches
 * @property {number} dispatchesLeftOut
 * @property {ComputeUnit[]} cus
 * @property {number} cuCount
 * @property {Stretch[]} stretches
 * @property {number} stretchesLeftOut
 * @property {Words} whyNoStretch
 *
 * @typedef {object} Capture
 * @property {string[]} inputs
 * @property {number} inputCount
 * @property {Words} filter
 * @property {number} isWhole
 * @property {number} isSimulated
 * @property {View} facts
 * @property {View} processes
 * @property {View} kernels
 * @property {View[]} tables
 * @property {Series & {kernels: Words[]}} [waves]
 * @property {Counter[]} counters
 * @property {number} counterCount
 * @property {{unit: string, leastPercent: number, root: Box}} [flame]
 * @property {Timeline} timeline
 * @property {Summary[]} summaries
 * @property {Listing[]} listings
 *
 * @typedef {{label: Words, ids: number[], facts?: View, changes?: View[]}} Pair
 *
 * @typedef {object} Data
 * @property {Capture[]} captures One, or those before and after.
 * @property {{kernels: View, pairs: Pair[]}} [diff]
 * @property {[name: string, description: string][]} states
 * @property {Words[]} messages
 * @property {number} messagesLeftOut
 * @property {Frame[]} frames
 * @property {string[]} texts
 * @property {string} version
 */

/** @type {Data} */
const data = JSON.parse(String(/** @type {HTMLElement} */ (document.getElementById('data')).textContent));

/** @param {Words} value */
const words = value => typeof value === 'number' ? data.texts[value] : value;

/**
 * @typedef {object} Kernel
 * @property {Side} side
 * @property {string} key What links call it. The two kernels of a pair have the same.
 * @property {Summary} summary
 * @property {Listing | undefined} listing
 *
 * @typedef {object} Side One capture of the page.
 * @property {Capture} capture
 * @property {string} name Empty unless there are two.
 * @property {string} prefix Of its own parameters in a link.
 * @property {Map<number, Kernel>} kernels By id, costliest first.
 */

/**
 * @param {Capture} capture
 * @param {number} index
 */
function readSide(capture, index) {
	const pairs = data.diff ? data.diff.pairs : [];
	const name = data.diff ? ['before', 'after'][index] : '';
	/** @type {Side} */
	const side = { capture, name, prefix: name === 'before' ? 'before-' : '', kernels: new Map() };

	for (const summary of capture.summaries) {
		const { label } = pairs.find(pair => pair.ids[index] === summary.id) || summary;
		const listing = capture.listings.find(item => item.id === summary.id);

		side.kernels.set(summary.id, { side, key: words(label), summary, listing });
	}
	return side;
}

const sides = data.captures.map(readSide);

/** In the order in which the page offers them. */
const kernelKeys = [...new Set([
	...(data.diff ? data.diff.pairs : []).map(pair => words(pair.label)),
	...sides.flatMap(side => [...side.kernels.values()].map(kernel => kernel.key)),
])];

/**
 * @param {Side} side
 * @param {string} key
 */
const kernelWithKey = (side, key) => [...side.kernels.values()].find(kernel => kernel.key === key);

/**
 * A frame and those that it was inlined into, innermost first.
 * @param {number} number
 * @returns {Frame[]}
 */
function framesFrom(number) {
	const frame = data.frames[number - 1];

	return frame ? [frame, ...framesFrom(frame[2])] : [];
}

/** @param {Frame} frame */
const sourceText = ([, , , text = '']) => words(text);

/** @param {Frame} frame */
const frameName = ([file, line]) => `${words(file).split('/').pop()}${line ? `:${line}` : ''}`;
