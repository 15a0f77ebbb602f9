// SPDX-License-Identifier: MIT
// A kernel's code with its cost. Only the lines in sight are in the page, so its length costs nothing.

const LINE_PIXELS = 20;
const LINES_BEYOND_SIGHT = 12;
const LOOP_DEPTH_MAX = 4;
const MAP_STEPS = 200;
/** Two listings side by side need the room of these columns for their code. */
const SPARE_HEADINGS = new Set(data.diff ? ['blame', 'hits', 'mostly'] : []);

/**
 * @typedef {object} Line
 * @property {'instruction' | 'source' | 'loop' | 'gap'} kind
 * @property {number} at The address of its instruction, or of the next.
 * @property {Step} step Likewise.
 * @property {number} time
 * @property {number} depth The loops around it.
 * @property {number} [trips]
 *
 * @typedef {{lines: Line[], byAddress: Map<number, number>, longest: number, widths: number[]}} Layout
 *   A column that is not shown has a width of 0.
 */

/** @type {Map<Listing, Layout>} */
const layouts = new Map();

/** @param {Words} figures */
const cellsOf = figures => words(figures).split('|').slice(0, -1);

/**
 * In address order, though a listing that was cut comes costliest first.
 * @param {Listing} listing
 * @returns {Line[]}
 */
function instructionLines(listing) {
	let end = 0;

	return listing.rows.map(step => {
		const at = end + step[0];
		const time = step[5].reduce((sum, value, i) => sum + (i % 2) * value, 0);

		end = at + step[1];
		return { kind: /** @type {const} */ ('instruction'), at, step, time, depth: 0 };
	}).sort((a, b) => a.at - b.at);
}

/** @param {Listing} listing */
function layOut(listing) {
	const instructions = instructionLines(listing);
	const loops = new Map(instructions.flatMap(({ at, step: [, , , , , , remarks] }) =>
		remarks && remarks.trips ? [[remarks.target, { end: at, trips: remarks.trips }]] : []));
	const widths = listing.columns.map(([heading]) => words(heading).length);
	/** @type {Layout} */
	const layout = { lines: [], byAddress: new Map(), longest: 0, widths };
	/** @type {number[]} */
	let loopEnds = [];

	instructions.forEach((line, i) => {
		const last = instructions[i - 1];
		const loop = loops.get(line.at);

		if (loopEnds.length || loop)
			loopEnds = [...loopEnds.filter(end => end >= line.at), ...loop ? [loop.end] : []];
		line.depth = Math.min(loopEnds.length, LOOP_DEPTH_MAX);
		if (last && last.at + last.step[1] < line.at)
			layout.lines.push({ ...line, kind: 'gap' });
		if (loop)
			layout.lines.push({ ...line, kind: 'loop', trips: loop.trips });
		if (data.frames[line.step[4] - 1] && (loop || !last || last.step[4] !== line.step[4]))
			layout.lines.push({ ...line, kind: 'source' });
		layout.byAddress.set(line.at, layout.lines.push(line) - 1);
		layout.longest = Math.max(layout.longest, line.time);
	});
	for (const figures of new Set(listing.rows.map(step => step[2])))
		cellsOf(figures).forEach((text, i) => widths[i] = Math.max(widths[i], text.length));
	listing.columns.forEach(([heading], i) => widths[i] *= SPARE_HEADINGS.has(words(heading)) ? 0 : 1);
	return layout;
}

/** @param {Listing} listing */
function layoutOf(listing) {
	const layout = layouts.get(listing) || layOut(listing);

	layouts.set(listing, layout);
	return layout;
}

/**
 * @param {Step} step
 * @param {number} whole The time that is 100%.
 * @returns {[state: string, percent: number][]}
 */
const partsOf = (step, whole) =>
	step[5].flatMap((state, i) => i % 2 ? [] : [[data.states[state][0], 100 * step[5][i + 1] / whole]]);

/**
 * @param {number} frame
 * @returns {Child[]}
 */
function sourceContent(frame) {
	const [inner, ...callers] = framesFrom(frame);

	return inner ? [
		element('span', 'faint', `${frameName(inner)}  `), sourceText(inner),
		callers.length > 0 && element('span', 'faint', `  inlined at ${callers.map(frameName).join(' ← ')}`),
	] : [];
}

/**
 * Where a branch goes, and the access that held a wait.
 * @param {Kernel} kernel
 * @param {Line} line
 * @returns {Child[]}
 */
function remarksOn(kernel, { at, step }) {
	const { heldBy, heldIn = 0, heldPercent = 0, accesses = 0, target } = step[6] || {};
	const owner = kernel.side.kernels.get(heldIn);

	if (target !== undefined)
		return [target <= at ? '  ↑ ' : '  ↓ ', link(kernelPlace('code', kernel, target), hex(target))];
	if (heldBy === undefined)
		return [];
	return ['  held by ', owner ? link(kernelPlace('code', owner, heldBy), hex(heldBy)) : hex(heldBy),
		accesses > 1 && ` for ${count(heldPercent)}% of it, the most of ${count(accesses)} accesses`];
}

/**
 * @param {Kernel} kernel
 * @param {Layout} layout
 * @param {Line} line
 */
function drawLine(kernel, layout, line) {
	const { kind, at, step } = line;
	/** @param {Child[]} content */
	const code = (...content) => element('span', `text depth-${line.depth}`, ...content);

	if (kind === 'instruction') {
		return element('div', line.time ? 'line' : 'line faint',
			...cellsOf(step[2]).map((text, i) => layout.widths[i] > 0 && element('span', 'figure', text)),
			stateBar(partsOf(step, layout.longest)),
			element('span', 'figure', link(kernelPlace('code', kernel, at), hex(at))),
			code(words(step[3]), element('span', 'faint', ...remarksOn(kernel, line))));
	}
	if (kind === 'source')
		return element('div', 'line source', code(...sourceContent(step[4])));
	return element('div', `line ${kind}`, code(kind === 'gap' ? '⋯' : `loop of ${Number(line.trips).toFixed(1)} trips`));
}

/**
 * A strip as tall as the listing, which shows where its cost is.
 * @param {Layout} layout
 */
function costMap({ lines }) {
	const steps = Array(Math.min(MAP_STEPS, lines.length)).fill(0);
	const picture = document.createElementNS(SVG, 'svg');

	lines.forEach(({ kind, time }, i) =>
		steps[Math.floor(i * steps.length / lines.length)] += kind === 'instruction' ? time : 0);

	const most = Math.max(...steps, 1);

	picture.setAttribute('viewBox', `0 0 1 ${steps.length}`);
	picture.setAttribute('preserveAspectRatio', 'none');
	picture.append(path('steps', `M0 0${steps.map(time => `H${Math.sqrt(time / most)}v1`).join('')}H0Z`));
	return Object.assign(element('div', 'cost-map', picture), { title: 'Where the cost is; click to go there' });
}

/**
 * @param {Kernel} kernel
 * @param {Listing} listing
 * @param {(line: Line) => void} onChoice Told when the reader chooses an instruction.
 */
function listingPane(kernel, listing, onChoice) {
	const layout = layoutOf(listing);
	const { lines } = layout;
	const sheet = element('div', 'sheet');
	const headings = element('div', 'line headings',
		...listing.columns.map(([heading, help], i) => layout.widths[i] > 0 &&
			Object.assign(element('span', 'figure', words(heading)), { title: words(help) })),
		element('span', ''), element('span', 'figure', 'address'), element('span', 'text', 'instruction'));
	const scroller = element('div', 'scroller', headings, sheet);
	const map = costMap(layout);
	/** @type {Map<number, HTMLElement>} */
	const drawn = new Map();
	let chosen = -1;

	const linesInSight = () => Math.max(Math.floor(scroller.clientHeight / LINE_PIXELS) - 1, 1);

	function draw() {
		const first = Math.max(Math.floor(scroller.scrollTop / LINE_PIXELS) - LINES_BEYOND_SIGHT, 0);
		const end = Math.min(first + linesInSight() + 2 * LINES_BEYOND_SIGHT, lines.length);

		for (const [index, node] of drawn) {
			if (index < first || index >= end) {
				node.remove();
				drawn.delete(index);
			}
		}
		// Backwards, so that each new line can go before the next and the page reads in order.
		for (let index = end - 1; index >= first; index--) {
			const node = drawn.get(index) || drawLine(kernel, layout, lines[index]);

			if (!drawn.has(index)) {
				node.style.top = `${index * LINE_PIXELS}px`;
				node.querySelectorAll('a').forEach(anchor => anchor.tabIndex = -1);
				drawn.set(index, sheet.insertBefore(node, drawn.get(index + 1) || null));
			}
			node.classList.toggle('chosen', index === chosen);
		}
	}

	/**
	 * Marks a line. One that was out of sight comes to the middle.
	 * @param {number} index
	 */
	function mark(index) {
		const top = scroller.scrollTop / LINE_PIXELS, room = linesInSight(), margin = Math.min(2, room >> 2);

		chosen = index;
		if (index < top - 2 || index > top + room + 1)
			scroller.scrollTop = (index - (room >> 1)) * LINE_PIXELS;
		else
			scroller.scrollTop = clamp(top, index + 1 + margin - room, index - margin) * LINE_PIXELS;
		draw();
	}

	/**
	 * Chooses the first instruction from a line on.
	 * @param {number} from
	 * @param {1 | -1} direction
	 */
	function choose(from, direction) {
		let index = clamp(from, 0, lines.length - 1);

		while (index >= 0 && lines[index].kind !== 'instruction')
			index += direction;
		if (index < 0)
			index = lines.findIndex(line => line.kind === 'instruction');
		mark(index);
		onChoice(lines[index]);
	}

	/** @param {string} wanted Chooses the next line that holds it, and says whether there was one. */
	function find(wanted) {
		/** @param {Line} line */
		const textOf = ({ kind, at, step }) => kind === 'instruction' ? `${hex(at)} ${words(step[3])}` :
			framesFrom(step[4]).slice(0, 1).map(frame => `${frameName(frame)} ${sourceText(frame)}`).join();

		for (let i = 1; i <= lines.length; i++) {
			if (textOf(lines[(chosen + i) % lines.length]).toLowerCase().includes(wanted.toLowerCase())) {
				choose((chosen + i) % lines.length, 1);
				return true;
			}
		}
		return false;
	}

	sheet.style.height = `${lines.length * LINE_PIXELS}px`;
	scroller.style.setProperty('--figures', layout.widths.filter(Boolean).map(width => `${width + 2}ch`).join(' '));
	scroller.style.setProperty('--address', `${hex(lines[lines.length - 1].at).length + 3}ch`);
	scroller.onscroll = draw;
	new ResizeObserver(draw).observe(scroller);
	whenShown(draw);
	// Lines come and go, so none may hold the focus.
	sheet.addEventListener('focusin', () => scroller.focus({ preventScroll: true }));
	sheet.onclick = event => {
		if (event.target instanceof Element && !event.target.closest('a'))
			choose(Math.floor((event.clientY - sheet.getBoundingClientRect().top) / LINE_PIXELS), 1);
	};
	map.onclick = event => {
		const box = map.getBoundingClientRect();

		scroller.scrollTop = ((event.clientY - box.top) / box.height * lines.length - linesInSight() / 2) * LINE_PIXELS;
	};
	takeKeys(scroller, `Code of ${kernel.key}; the arrow keys choose an instruction`, {
		ArrowDown: () => choose(chosen + 1, 1),
		ArrowUp: () => choose(chosen - 1, -1),
		PageDown: () => choose(chosen + linesInSight(), 1),
		PageUp: () => choose(chosen - linesInSight(), -1),
		Home: () => choose(0, 1),
		End: () => choose(lines.length, 1),
		Enter: () => /** @type {HTMLElement} */ (sheet.querySelector('.chosen .text a') || sheet).click(),
	});
	return {
		node: element('div', 'listing', scroller, map),
		focus: () => scroller.focus({ preventScroll: true }),
		find,
		/**
		 * @param {number | undefined} at Marks that instruction, and gives its line if the listing has it.
		 * @returns {Line | undefined}
		 */
		show(at) {
			const index = layout.byAddress.get(Number(at));

			chosen = -1;
			if (index === undefined)
				draw();
			else
				mark(index);
			return lines[chosen];
		},
	};
}
