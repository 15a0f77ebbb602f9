// SPDX-License-Identifier: MIT
// Draws the profile that html.c wrote. Names from the capture only ever become text nodes.
'use strict';

const HOT_SPOTS = 8;
const KERNELS_SHOWN = 12;
const FLAME_ROW_PIXELS = 20;
const FLAME_LEAST_SHARE = 0.002;
const SVG = 'http://www.w3.org/2000/svg';
const GROUP_NAMES = {
	executing: 'executing', memory: 'memory', lds: 'LDS',
	barrier: 'barrier', stalled: 'stalled', other: 'other',
};
const LIMITER_NAMES = {
	slots: 'wave slots', vgprs: 'VGPRs', sgprs: 'SGPRs', lds: 'LDS', workgroup: 'workgroup size',
};

const profile = JSON.parse(document.getElementById('profile').textContent);

// A share is [cycles, exposed cycles, samples]. Time is in cycles where there is a trace.
const [CYCLES, EXPOSED, SAMPLES] = [0, 1, 2];
const traced = profile.total[CYCLES] > 0;
const TIME = traced ? CYCLES : SAMPLES;
const RANK = profile.total[EXPOSED] > 0 ? EXPOSED : TIME;
const UNIT_NAMES = ['cycles', 'exposed cycles', 'samples'];

function element(tag, className, ...children) {
	const node = document.createElement(tag);

	if (className)
		node.className = className;
	node.append(...children.filter(child => child !== null));
	return node;
}

function link(target, ...children) {
	const node = element('a', '', ...children);

	node.href = `#${target}`;
	return node;
}

function svgElement(tag, attributes) {
	const node = document.createElementNS(SVG, tag);

	for (const [name, value] of Object.entries(attributes))
		node.setAttribute(name, value);
	return node;
}

const count = value => Math.round(value).toLocaleString('en-US');
const percent = (part, whole) => `${(whole ? 100 * part / whole : 0).toFixed(1)}%`;
const hex = address => `0x${address.toString(16)}`;
const plural = (number, noun, ending = 's') => `${count(number)} ${noun}${number === 1 ? '' : ending}`;
const note = text => element('p', 'faint', text);
const folded = (title, content) => element('details', '', element('summary', 'faint', title), content);
const numberCell = text => element('td', 'number', text);

function duration(ns) {
	const [size, unit] = [[1e9, 's'], [1e6, 'ms'], [1e3, 'µs']].find(([least]) => ns >= least) || [1, 'ns'];

	return `${(ns / size).toFixed(size > 1 ? 1 : 0)} ${unit}`;
}

// Headings that end in a space belong to columns of numbers.
function table(headings, rows) {
	const cells = headings.map(text => element('th', text.endsWith(' ') ? 'number' : '', text));

	return element('table', '', element('tr', '', ...cells), ...rows);
}

function causesOf(item) {
	return Object.entries(item.causes || {})
		.map(([index, share]) => ({ ...profile.causes[index], time: share[TIME] }))
		.filter(cause => cause.time)
		.sort((a, b) => b.time - a.time);
}

function swatch(className, group) {
	const node = element('span', className);

	node.style.background = `var(--${group})`;
	return node;
}

// The bar is full at a time of "whole".
function causeBar(item, whole) {
	const groups = Object.keys(GROUP_NAMES);
	const parts = causesOf(item).sort((a, b) => groups.indexOf(a.group) - groups.indexOf(b.group)).map(cause => {
		const part = swatch('', cause.group);

		part.style.width = `${100 * cause.time / whole}%`;
		part.title = `${percent(cause.time, item.share[TIME])} ${cause.description}`;
		return part;
	});

	return element('td', 'bar-cell', element('div', 'bar', ...parts));
}

const anchor = (kernel, address) => `k${kernel.index}${address === undefined ? '' : `-${address.toString(16)}`}`;
const framesOf = row => (row.frames || []).map(index => profile.frames[index]).filter(Boolean);
const placeOf = frame => `${frame.file.split('/').pop()}:${frame.line}`;

function summary() {
	const facts = [[...new Set(profile.devices)].join(', ')];

	if (profile.waves)
		facts.push(`${plural(profile.waves, 'wave')} seen, ${count(profile.tracedWaves)} traced`,
			plural(profile.instructions, 'instruction'));
	if (profile.unresolved)
		facts.push(`${count(profile.unresolved)} with no address`);
	if (profile.samples || profile.invalidSamples)
		facts.push(`${plural(profile.samples, 'PC sample')}, ${count(profile.invalidSamples)} invalid, ` +
			`${count(profile.lostSamples)} lost`);
	if (profile.clocksForced)
		facts.push('clocks were forced');
	return [
		element('h1', '', profile.inputs.join(', ')),
		note(facts.join(' · ')),
		profile.caveat ? element('p', 'caveat', profile.caveat) : null,
	];
}

function kernelTable() {
	const headings = ['Share ', 'Time ', 'Waves ', 'Where their time goes', 'Kernel'];
	const rows = profile.kernels.map(kernel => element('tr', '',
		numberCell(percent(kernel.share[RANK], profile.total[RANK])),
		numberCell(kernel.dispatches ? duration(kernel.ns) : ''),
		numberCell(kernel.waves ? count(kernel.waves) : ''),
		causeBar(kernel, kernel.share[TIME]),
		element('td', '', link(anchor(kernel), kernel.label))));
	const legend = Object.entries(GROUP_NAMES).flatMap(([group, name]) => [swatch('key', group), name]);
	const rest = rows.splice(KERNELS_SHOWN);
	const leftOut = profile.kernelCount - profile.kernels.length;

	if (!rows.length)
		return [note('No kernel: no wave ran while the GPU was watched.')];
	return [
		element('p', 'faint', `Shares are of ${UNIT_NAMES[RANK]}` +
			`${RANK === EXPOSED ? ': latency that no other wave hid' : ''}.`, ...legend),
		table(headings, rows),
		rest.length ? folded(`${count(rest.length)} more`, table(headings, rest)) : null,
		leftOut ? note(`${plural(leftOut, 'cheaper kernel')} left out; "sqtrace report" has them all.`) : null,
	];
}

function hotSpots() {
	const spots = profile.kernels
		.flatMap(kernel => kernel.rows.filter(row => row.share && row.share[RANK]).map(row => ({ kernel, row })))
		.sort((a, b) => b.row.share[RANK] - a.row.share[RANK])
		.slice(0, HOT_SPOTS);

	if (!spots.length)
		return [note('No wave ran on a unit that is traced by instruction, and there are no PC samples.')];
	return [table(['Share ', 'Instruction', 'Mostly', 'Where'], spots.map(({ kernel, row }) => {
		const [cause] = causesOf(row);
		const frame = framesOf(row).pop();

		return element('tr', 'hot-spot',
			numberCell(percent(row.share[RANK], profile.total[RANK])),
			element('td', 'code', link(anchor(kernel, row.at), row.text)),
			element('td', '', cause ? cause.description : ''),
			element('td', 'faint', frame ? placeOf(frame) : kernel.label));
	}))];
}

// Each node leads to the costliest instruction below it.
function flameTree() {
	const root = { children: new Map() };

	for (const kernel of profile.kernels) {
		const top = { name: kernel.label, time: kernel.share[TIME], target: anchor(kernel), children: new Map() };

		root.children.set(kernel, top);
		for (const row of kernel.rows.filter(item => item.share && item.share[TIME])) {
			const time = row.share[TIME];
			const path = [...framesOf(row).map(frame => [frame, `${frame.name} ${placeOf(frame)}`]), [row, row.text]];
			let node = top;

			for (const [key, name] of path) {
				if (!node.children.has(key))
					node.children.set(key, { name, time: 0, most: 0, children: new Map() });
				node = node.children.get(key);
				node.time += time;
				if (time > node.most)
					Object.assign(node, { most: time, target: anchor(kernel, row.at) });
			}
			node.group = causesOf(row)[0].group;
		}
	}
	return root;
}

function flameGraph() {
	const graph = element('div', 'flame');
	const whole = profile.total[TIME];
	let rows = 0;

	function draw(parent, start, depth) {
		let left = start;

		for (const node of [...parent.children.values()].sort((a, b) => b.time - a.time)) {
			const box = link(node.target, node.name);

			if (!(node.time / whole >= FLAME_LEAST_SHARE))
				break;
			box.title = `${node.name}\n${count(node.time)} ${UNIT_NAMES[TIME]}, ${percent(node.time, whole)}`;
			box.style.left = `${100 * left / whole}%`;
			box.style.width = `${100 * node.time / whole}%`;
			box.style.top = `${depth * FLAME_ROW_PIXELS}px`;
			if (node.group)
				box.style.background = `var(--${node.group})`;
			graph.append(box);
			rows = Math.max(rows, depth + 1);
			draw(node, left, depth + 1);
			left += node.time;
		}
	}

	draw(flameTree(), 0, 0);
	graph.style.height = `${rows * FLAME_ROW_PIXELS}px`;
	return [rows ? graph : note('No instruction was traced or sampled.')];
}

// Each gap is a line, at a fraction of the width.
function plot(steps, top, gaps = []) {
	const picture = svgElement('svg', { class: 'plot', viewBox: `0 0 ${steps.length} 1`, preserveAspectRatio: 'none' });
	const outline = steps.map(value => `V${1 - (top ? (value || 0) / top : 0)}h1`).join('');

	picture.append(svgElement('path', { d: `M0 1${outline}V1Z` }));
	for (const gap of gaps)
		picture.append(svgElement('path', { class: 'gap', d: `M${gap * steps.length} 0V1` }));
	return picture;
}

const axis = (...labels) => element('div', 'axis', ...labels.map(label => element('span', '', label)));

function occupancyPlot() {
	const { steps, ns, gaps, gapNs } = profile.occupancy;
	const top = Math.max(...steps);

	if (!top)
		return [note('Only a thread trace shows waves over time, and this capture has no wave in one.')];
	return [
		plot(steps, top, gaps.map(time => time / ns)),
		axis('0', `waves on the traced engines, up to ${top.toFixed(top < 10 ? 1 : 0)} in a step's mean` +
			`${gaps.length ? `; the lines stand for ${duration(gapNs)} not recorded` : ''}`, duration(ns)),
	];
}

const isRate = counter => counter.unit === 'percent';

function counterPlot(counter) {
	const value = isRate(counter) ? percent(counter.value, 100) : count(counter.value);
	const shown = counter.value === null ? 'no requests' : value;
	const box = element('div', '',
		axis(counter.name, counter.suspect ? `${shown}, suspect` : shown),
		counter.steps.length ? plot(counter.steps, isRate(counter) ? 100 : Math.max(...counter.steps)) : null);

	box.title = counter.description;
	return box;
}

function counterPlots() {
	const grid = counters => element('div', 'plots', ...counters.map(counterPlot));
	const rates = profile.counters.filter(isRate);
	const counts = profile.counters.filter(counter => !isRate(counter));
	const leftOut = profile.counterCount - profile.counters.length;
	const ending = leftOut ? [note(`${plural(leftOut, 'counter')} left out; "sqtrace report" has them all.`)] : [];

	if (!profile.counters.length)
		return [note('The capture holds no counters; "sqtrace record -e spm" takes them.')];
	if (!rates.length || !counts.length)
		return [grid(profile.counters), ...ending];
	return [grid(rates), folded(`${count(counts.length)} more`, grid(counts)), ...ending];
}

function kernelFacts(kernel) {
	const facts = [];
	const { resources } = kernel;
	const [cause] = causesOf(kernel);

	if (kernel.waves)
		facts.push(`${plural(kernel.dispatches, 'dispatch', 'es')}, ${duration(kernel.ns)}`,
			`${plural(kernel.waves, 'wave')}, ${count(kernel.tracedWaves)} traced`);
	if (kernel.meanWaves !== null)
		facts.push(`${kernel.meanWaves.toFixed(1)} waves a SIMD`);
	if (resources)
		facts.push(`room for ${resources.limit}, set by ${LIMITER_NAMES[resources.limiter]}`,
			`${resources.vgprs} VGPRs${resources.agprs ? `, ${resources.agprs} AGPRs` : ''}` +
			`${resources.sgprs ? `, ${resources.sgprs} SGPRs` : ''}`,
			`${count(resources.lds)} B LDS, ${count(resources.scratch)} B scratch`);
	if (kernel.matrix)
		facts.push(`matrix pipe ${percent(kernel.matrix, 100)} busy`);
	return [
		kernel.name === kernel.label ? null : folded('Full name', element('p', 'code', kernel.name)),
		note(facts.join(' · ')),
		cause ? element('p', '', `${percent(cause.time, kernel.share[TIME])} of its time is ${cause.description}` +
			`${cause.advice ? `. Try: ${cause.advice}` : ''}.`) : null,
		kernel.partial ? note('Only its costliest instructions fit here; "sqtrace annotate" shows them all.') : null,
	];
}

function sourceRow(frames) {
	const frame = frames[frames.length - 1];
	const callers = frames.slice(0, -1).reverse().map(placeOf).join(' ← ');
	const cell = element('td', '', element('span', 'faint', `${placeOf(frame)}  `), frame.text,
		callers ? element('span', 'faint', `  inlined at ${callers}`) : null);
	const blank = element('td', '');

	blank.colSpan = 5;
	return element('tr', 'source', blank, cell);
}

function instructionRow(kernel, row, longest) {
	const ran = row.share && row.share[TIME];
	const remarks = (row.waitsFor || []).flatMap((at, i) => [i ? ', ' : '  for ', link(anchor(kernel, at), hex(at))]);

	if (row.target !== undefined)
		remarks.push(row.target <= row.at ? '  ↑ ' : '  ↓ ', link(anchor(kernel, row.target), hex(row.target)));
	if (row.trips)
		remarks.push(`  ${row.trips.toFixed(1)} trips`);

	const node = element('tr', ran ? '' : 'faint',
		numberCell(ran ? percent(row.share[RANK], kernel.share[RANK]) : ''),
		numberCell(ran ? count(traced ? row.hits : row.share[SAMPLES]) : ''),
		numberCell(row.hits ? (row.share[CYCLES] / row.hits).toFixed(1) : ''),
		causeBar(row, longest),
		numberCell(hex(row.at)),
		element('td', '', row.text, element('span', 'faint', ...remarks)));

	node.id = anchor(kernel, row.at);
	return node;
}

function listing(kernel) {
	const longest = kernel.rows.reduce((most, row) => Math.max(most, row.share ? row.share[TIME] : 0), 0);
	const counts = traced ? ['Hits ', 'Cycles/hit '] : ['Samples ', ''];
	const rows = [];
	let shownSource = '';

	for (const row of [...kernel.rows].sort((a, b) => a.at - b.at)) {
		const frames = framesOf(row);

		if (frames.length && String(row.frames) !== shownSource) {
			rows.push(sourceRow(frames));
			shownSource = String(row.frames);
		}
		rows.push(instructionRow(kernel, row, longest));
	}
	return element('div', 'code', table(['Share ', ...counts, 'Time', 'Address ', 'Instruction'], rows));
}

const codeSection = element('section', '');
let shownKernel = null;

// Only one kernel's code is in the page at a time, since there may be very much of it.
function followAddress() {
	const target = window.location.hash.slice(1);
	const kernel = profile.kernels[parseInt(target.slice(1), 10)] || profile.kernels[0];

	if (kernel && kernel !== shownKernel) {
		const heading = element('h2', '', `Code of ${kernel.label}`);

		heading.id = anchor(kernel);
		codeSection.replaceChildren(...[heading, ...kernelFacts(kernel), listing(kernel)].filter(Boolean));
		shownKernel = kernel;
	}
	document.querySelectorAll('.marked').forEach(node => node.classList.remove('marked'));

	const node = codeSection.querySelector(`[id="${CSS.escape(target)}"]`);

	if (node) {
		node.classList.toggle('marked', node.tagName === 'TR');
		node.scrollIntoView({ block: node.tagName === 'TR' ? 'center' : 'start' });
	}
}

const section = (title, children) => element('section', '', element('h2', '', title), ...children);

profile.kernels.forEach((kernel, index) => Object.assign(kernel, { index }));
document.title = [...profile.inputs.slice(0, 1), 'sqtrace'].join(' - ');
document.body.append(
	element('header', '', ...summary()),
	section('Kernels', kernelTable()),
	section('Costliest instructions', hotSpots()),
	section(`Flame graph, by ${UNIT_NAMES[TIME]}`, flameGraph()),
	section('Waves over time', occupancyPlot()),
	section('Counters', counterPlots()),
	codeSection);
window.addEventListener('hashchange', followAddress);
followAddress();
