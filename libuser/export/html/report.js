// SPDX-License-Identifier: MIT
// Draws the profile that html.c wrote. Ranking, advice and the text of every cell come from the
// views there. Names from the capture only ever become text nodes.
'use strict';

const KERNELS_SHOWN = 12;
const FLAME_ROW_PIXELS = 20;
const FLAME_LEAST_SHARE = 0.002;
const SVG = 'http://www.w3.org/2000/svg';
const GROUP_NAMES = {
	executing: 'executing', memory: 'memory', lds: 'LDS',
	barrier: 'barrier', stalled: 'stalled', other: 'other',
};

const profile = JSON.parse(document.getElementById('profile').textContent);
const kernels = profile.kernels.rows.map((kernel, index) => Object.assign(kernel, { index }));
const kernelsByLabel = new Map(kernels.map(kernel => [kernel.kernel, kernel]));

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
const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? '' : 's'}`;
const note = text => element('p', 'faint', text);
const folded = (title, content) => element('details', '', element('summary', 'faint', title), content);
const anchor = (kernel, address) => `k${kernel.index}${address === undefined ? '' : `-${address.toString(16)}`}`;

function duration(ns) {
	const [size, unit] = [[1e9, 's'], [1e6, 'ms'], [1e3, 'µs']].find(([least]) => ns >= least) || [1, 'ns'];

	return `${(ns / size).toFixed(size > 1 ? 1 : 0)} ${unit}`;
}

function table(columns, rows) {
	const headings = columns.map(({ heading, help, isNumber }) =>
		Object.assign(element('th', isNumber ? 'number' : '', heading), { title: help || '' }));

	return element('table', '', element('tr', '', ...headings), ...rows);
}

// A kernel or an instruction leads to its code, if the page has that.
function cellsOf(view, row) {
	const kernel = kernelsByLabel.get(row.kernel);

	return view.columns.map(({ heading, isNumber }, i) => {
		const isCode = heading === 'instruction' && row.vaddr;
		const leads = kernel && (isCode || heading === 'kernel');

		return element('td', isNumber ? 'number' : isCode ? 'text code' : 'text',
			leads ? link(anchor(kernel, isCode ? Number(row.vaddr) : undefined), row.cells[i]) : row.cells[i]);
	});
}

// Any view, with what it has to say. A caller that adds to the table gives its own.
function showView(view, tables = [table(view.columns, view.rows.map(row => element('tr', '', ...cellsOf(view, row))))]) {
	const more = view.leftOut ? `${count(view.leftOut)} more left out; "sqtrace report" has them all` : '';

	return [
		...view.rows.length ? tables : [note(`None: ${view.whyEmpty}.`)],
		...[more, ...view.notes, view.footnote].filter(Boolean).map(text => note(`${text}.`)),
	];
}

// The one row of each view, with a line for each column.
const facts = (...views) => element('dl', '', ...views.flatMap(view => view.columns.flatMap(({ heading }, i) =>
	[element('dt', 'faint', heading), element('dd', '', view.rows[0].cells[i])])));

const reasonsOf = item => (item.reasons || []).map(([index, time]) => ({ ...profile.reasons[index], time }));

function swatch(className, group) {
	const node = element('span', className);

	node.style.background = `var(--${group})`;
	return node;
}

// The bar is full at a time of "whole".
function reasonBar(item, whole) {
	const groups = Object.keys(GROUP_NAMES);
	const parts = reasonsOf(item).sort((a, b) => groups.indexOf(a.group) - groups.indexOf(b.group)).map(reason => {
		const part = swatch('', reason.group);

		part.style.width = `${100 * reason.time / whole}%`;
		part.title = `${percent(reason.time, item.time)} ${reason.description}`;
		return part;
	});

	return element('td', 'bar-cell', element('div', 'bar', ...parts));
}

const framesOf = row => (row.frames || []).map(index => profile.frames[index]).filter(Boolean);
const placeOf = frame => `${frame.file.split('/').pop()}:${frame.line}`;

function kernelTable() {
	const view = profile.kernels;
	const columns = [{ heading: '' }, ...view.columns];
	const rows = kernels.map(kernel => element('tr', '', reasonBar(kernel, kernel.time), ...cellsOf(view, kernel)));
	const legend = Object.entries(GROUP_NAMES).flatMap(([group, name]) => [swatch('key', group), name]);
	const rest = rows.splice(KERNELS_SHOWN);

	return showView(view, [
		element('p', 'faint', ...legend),
		table(columns, rows),
		rest.length ? folded(`${count(rest.length)} more`, table(columns, rest)) : null,
	]);
}

// Each node leads to the costliest instruction below it.
function flameTree() {
	const root = { children: new Map() };

	for (const kernel of kernels) {
		const top = { name: kernel.kernel, time: kernel.time, target: anchor(kernel), children: new Map() };

		root.children.set(kernel, top);
		for (const row of kernel.listing.rows.filter(item => item.time)) {
			const { time } = row;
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
			node.group = reasonsOf(row)[0].group;
		}
	}
	return root;
}

function flameGraph() {
	const graph = element('div', 'flame');
	const whole = profile.time;
	let rows = 0;

	function draw(parent, start, depth) {
		let left = start;

		for (const node of [...parent.children.values()].sort((a, b) => b.time - a.time)) {
			const box = link(node.target, node.name);

			if (!(node.time / whole >= FLAME_LEAST_SHARE))
				break;
			box.title = `${node.name}\n${count(node.time)} ${profile.unit}, ${percent(node.time, whole)}`;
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
	return [
		kernel.name === kernel.kernel ? null : folded('Full name', element('p', 'code', kernel.name)),
		...kernel.causes.rows.length ? showView(kernel.causes) : [],
		facts(kernel.facts, kernel.findings),
		kernel.partial ? note('Only its costliest instructions fit here; "sqtrace annotate" shows them all.') : null,
	];
}

function sourceRow(frames, columns) {
	const frame = frames[frames.length - 1];
	const callers = frames.slice(0, -1).reverse().map(placeOf).join(' ← ');
	const cell = element('td', '', element('span', 'faint', `${placeOf(frame)}  `), frame.text,
		callers ? element('span', 'faint', `  inlined at ${callers}`) : null);
	const blank = element('td', '');

	blank.colSpan = columns.length - 1;
	return element('tr', 'source', blank, cell);
}

function instructionRow(kernel, row, longest) {
	const remarks = (row.waitsFor || []).flatMap((at, i) => [i ? ', ' : '  for ', link(anchor(kernel, at), hex(at))]);

	if (row.target !== undefined)
		remarks.push(row.target <= row.at ? '  ↑ ' : '  ↓ ', link(anchor(kernel, row.target), hex(row.target)));
	if (row.trips)
		remarks.push(`  ${row.trips.toFixed(1)} trips`);

	const node = element('tr', row.time ? '' : 'faint',
		...cellsOf(kernel.listing, row),
		reasonBar(row, longest),
		element('td', 'number', hex(row.at)),
		element('td', '', row.text, element('span', 'faint', ...remarks)));

	node.id = anchor(kernel, row.at);
	return node;
}

function listing(kernel) {
	const longest = kernel.listing.rows.reduce((most, row) => Math.max(most, row.time || 0), 0);
	const columns = [...kernel.listing.columns,
		{ heading: 'time' }, { heading: 'address', isNumber: true }, { heading: 'instruction' }];
	const rows = [];
	let shownSource = '';

	for (const row of [...kernel.listing.rows].sort((a, b) => a.at - b.at)) {
		const frames = framesOf(row);

		if (frames.length && String(row.frames) !== shownSource) {
			rows.push(sourceRow(frames, columns));
			shownSource = String(row.frames);
		}
		rows.push(instructionRow(kernel, row, longest));
	}
	return element('div', 'code', table(columns, rows));
}

const codeSection = element('section', '');
let shownKernel = null;

// Only one kernel's code is in the page at a time, since there may be very much of it.
function followAddress() {
	const target = window.location.hash.slice(1);
	const kernel = kernels[parseInt(target.slice(1), 10)] || kernels[0];

	if (kernel && kernel !== shownKernel) {
		const heading = element('h2', '', `Code of ${kernel.kernel}`);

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

document.title = [...profile.inputs.slice(0, 1), 'sqtrace'].join(' - ');
document.body.append(
	element('header', '', element('h1', '', profile.inputs.join(', ')), facts(profile.facts),
		profile.caveat ? element('p', 'caveat', profile.caveat) : null),
	section(profile.kernels.title, kernelTable()),
	section(profile.hotSpots.title, showView(profile.hotSpots)),
	section(`Flame graph, by ${profile.unit}`, flameGraph()),
	section('Waves over time', occupancyPlot()),
	section('Counters', counterPlots()),
	section('Tables', profile.tables.map(view =>
		folded(`By ${view.name}`, element('div', '', note(`${view.help}.`), ...showView(view))))),
	codeSection);
window.addEventListener('hashchange', followAddress);
followAddress();
