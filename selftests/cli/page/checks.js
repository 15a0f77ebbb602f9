// SPDX-License-Identifier: MIT
// usage: checks.js TAPES REFERENCE [WORD]    in the folder that page_test.sh has filled
// Runs every check, or those whose names hold WORD.
'use strict';

const assert = require('assert/strict');
const { execFileSync } = require('child_process');
const fs = require('fs');
const { Browser } = require('./browser');

const [tapes, reference, only = ''] = process.argv.slice(2);
const tape = `${tapes}/navi31`;
const browser = new Browser();

function sqtrace(...words) {
	const env = { ...process.env, COLUMNS: '400', LC_ALL: 'C.UTF-8' };

	return execFileSync('sqtrace', words, { env, encoding: 'utf8', stdio: ['ignore', 'pipe', 'ignore'] });
}

const linesOf = text => text.split('\n').map(line => line.replace(/\s+/g, ' ').trim()).filter(Boolean);
const occurrences = (text, words) => text.split(words).length - 1;

async function open(options, place = '') {
	sqtrace('convert', '-o', 'out.html', ...options);
	await browser.open(`out.html#${place}`);
}

// Each row of the tables, with the cells that the terminal has too.
const tableRows = async selector => linesOf(await browser.run(wanted => [...document.querySelectorAll(`${wanted} tr`)].map(row =>
	[...row.querySelectorAll('th, td:not(.actions)')].map(cell => cell.textContent).join(' ')).join('\n'), selector));

// Whether all of the first match is in the window, with nothing over it.
const isInSight = selector => browser.run(wanted => {
	const node = document.querySelector(wanted);
	const box = node.getBoundingClientRect();

	return [box.top + 1, box.bottom - 1].every(y => node.contains(document.elementFromPoint(box.left + 5, y)));
}, selector);

const swatchColour = state => browser.run(name =>
	[...document.querySelectorAll('.legend .state')].find(node => node.innerText === name).firstChild.style.backgroundColor, state);

const canvasHas = colour => browser.run(wanted => {
	const canvas = document.querySelector('canvas');
	const pixels = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data;

	return pixels.some((red, i) => i % 4 === 0 && `rgb(${red}, ${pixels[i + 1]}, ${pixels[i + 2]})` === wanted);
}, colour);

async function compareFacts(...options) {
	const report = linesOf(sqtrace('report', ...options));
	const wanted = report.filter(line =>
		/^(Device|Clock|Trace|PC samples|Counters|Health|Filter|Ran as|Occupancy|Resources|Caution|Bound|Main loop|Try) /.test(line));
	const causes = report.slice(report.findIndex(line => line.startsWith('Where the time goes')) + 2).slice(0, 2);

	await open(options);

	const [labels, texts] = [await browser.texts('dt'), await browser.texts('dd')];
	const facts = labels.map((label, i) => `${label} ${texts[i].replace(/ ?(code)?(timeline)?$/, '')}`);
	const rows = await tableRows('main');

	assert(wanted.some(line => line.startsWith('Try ')));
	assert.deepEqual(facts.sort(), wanted.sort());
	for (const cause of causes)
		assert(rows.includes(cause.replace(/█+ /, '')), cause);
}

const checks = {
	async 'the facts and advice are those of the terminal'() {
		await compareFacts(tape, '--time', '10us,');
		await compareFacts('sampled');
	},

	async 'every table of the terminal is there'() {
		let compared = 0;

		await open([tape], 'tab=tables');
		for (const view of await browser.texts('.menu a')) {
			const wanted = linesOf(sqtrace('report', tape, '--by', view, '-n', '100')).filter(line => !/^and .* more; -n 0/.test(line));

			await browser.click(`.menu [href$="=${view}"]`);
			assert.deepEqual(await tableRows('main'), wanted);
			compared += wanted.length > 0;
		}
		assert(compared >= 10);
	},

	async 'a hot spot leads to its instruction, and a wait to its load'() {
		await open([tape]);
		assert((await tableRows('main')).some(row => /^head of life trips median/.test(row)));
		await browser.click('td.code a', { text: 's_waitcnt vmcnt(0)' });
		assert.match(await browser.text('.chosen'), /s_waitcnt vmcnt\(0\) held by 0x/);
		assert.match(await browser.text('.source'), /matmul.cl:41 /);
		await browser.press('Enter');
		assert.match(await browser.text('.chosen'), /global_load/);
		assert.match(await browser.text('.loop'), /loop of 32.0 trips/);
		await browser.press('/', ...'a_row[k', 'Enter');
		assert.match(await browser.text('.details'), /matmul.cl:21 .*sum \+= a_row\[k\].* inlined at matmul.cl:/);
	},

	async 'a wait for several loads names the one that held it'() {
		await open(['held'], 'tab=code');
		assert.match(await browser.text('.chosen'), /s_waitcnt vmcnt\(0\) held by 0x1014 for 80% of it, the most of 3 accesses/);
	},

	async 'the timeline opens on the median trip, and leads from a wait to its load'() {
		await open([tape], 'tab=timeline');
		assert.match(await browser.run(() => document.querySelector('.toolbar select').value), /^the median trip of the loop/);
		assert.match(await browser.text('.details'), /waiting for vector memory.* s_waitcnt vmcnt\(0\) matmul.cl:41/);
		assert.match(await browser.text('.chosen'), /s_waitcnt vmcnt\(0\)/);
		assert(await canvasHas(await swatchColour('wait_memory')));
		await browser.press('Enter');
		assert.match(await browser.text('.chosen'), /global_load/);

		const load = await browser.text('.details');

		await browser.press('ArrowRight');
		assert.notEqual(await browser.text('.details'), load);
		await browser.press('ArrowLeft');
		assert.equal(await browser.text('.details'), load);
	},

	async 'the timeline steps by trip, and its link keeps the choice'() {
		const chosen = () => browser.run(() => Number(new URLSearchParams(location.hash).get('insn')));

		await open([tape], 'tab=timeline');

		const first = await chosen();

		await browser.click('.toolbar button', { text: 'Trip ›' });
		assert.notEqual(await chosen(), first);
		assert.match(await browser.text('.chosen'), /s_waitcnt vmcnt\(0\)/);
		await browser.click('.sheet .line:not(.source, .loop) .text', { text: 'ds_store' });

		const details = await browser.text('.details');

		assert.match(details, /kept the lds pipe busy.* ds_store/);
		await browser.open(`out.html${await browser.run(() => location.hash)}`);
		assert.equal(await browser.text('.details'), details);
	},

	async 'the timeline zooms out to the whole run, and in again'() {
		await open([tape], 'tab=timeline');
		for (let presses = 0; presses < 20 && !await browser.text('.run'); presses++)
			await browser.press('-');
		await browser.point('canvas', { y: 0.9 });
		assert.match(await browser.text('.tooltip'), /matmul_tiled SE \d CU \d: \d+ waves at [\d.]+ us/);
		await browser.press('+', '+', '+');
		assert.match(await browser.text('.details'), /^Wave /);
	},

	async 'a crowded run stays small, and says what it left out'() {
		await open(['crowded'], 'tab=timeline&stretch=run');
		assert(fs.statSync('out.html').size < 10e6);
		assert.match(await browser.text('.run'), /Left out: [\d,]+ of the shortest dispatches; single waves.* more stretches/);
		await browser.click('header nav a', { text: 'Summary' });
		assert.match(await browser.text('main'), /Kernels by time.* \(300 of 400\)/);
	},

	async 'the flame graph zooms, and leads to code'() {
		await open([tape], 'tab=flame');
		await browser.click('.flame a', { text: 'matmul.cl:21 dot_tile' });
		assert.doesNotMatch(await browser.text('.flame'), /matmul.cl:41/);
		await browser.click('.flame .of-instruction', { text: 'ds_load' });
		assert.match(await browser.text('.chosen'), /ds_load/);
	},

	async 'a counter gives its value, unit and time'() {
		await open([`${__dirname}/../../unit/data/version1.data`], 'tab=counters');
		await browser.point('.area', { x: 0.1 });
		assert.match(await browser.text('.tooltip'), /^l2_hit_rate 75% at /);

		const first = await browser.text('.tooltip');

		await browser.point('.area', { x: 0.9 });
		assert.match(await browser.text('.tooltip'), /^l2_hit_rate 91.7% at [\d.]+ [mu]s$/);
		assert.notEqual((await browser.text('.tooltip')).split(' at ')[1], first.split(' at ')[1]);
		await browser.click('[aria-label^="Fetch size"]');
		await browser.press('End');
		assert.match(await browser.text('.tooltip'), /^Fetch size 2.5 B a sample at /);
		assert.equal((await browser.texts('.y-axis'))[0], '100% 50% 0%');
	},

	async 'a filter is named on every tab'() {
		await open(['two', '--dispatch', '2'], 'tab=flame');
		assert.match(await browser.text('header'), /only --dispatch 2/);
		await open(['two', '-k', 'nomatch']);
		assert.match(await browser.text('main'), /Filter --kernel nomatch: .* None: no traced instruction or sample passes the filter/);
	},

	async 'a loss is stated once'() {
		await open(['lossy']);
		assert.equal(occurrences((await browser.text('body')).toLowerCase(), 'not whole'), 1);
		await browser.click('header nav a', { text: 'Code' });
		assert.match(await browser.text('header'), /not whole/);
	},

	async 'a bad link says so, and shows nothing else'() {
		await open([tape]);
		for (const place of ['tab=code&kernel=other', 'tab=nothing', 'k3-1a0', 'tab=tables&by=nothing', 'tab=flame&zoom=99',
			'tab=timeline&stretch=99']) {
			await browser.run(hash => location.hash = hash, place);
			await browser.settle();
			assert.match(await browser.text('.broken'), /^This link leads nowhere/, place);
			assert.equal(await browser.text('.card'), '', place);
		}
		await browser.open('out.html#tab=code&at=0x3');
		assert.match(await browser.text('.broken'), /no instruction of matmul_tiled at 0x3/);
		assert.equal(await browser.text('.chosen'), '');
	},

	async 'a hostile name stays text'() {
		await open(['hostile']);
		for (const tab of await browser.texts('header nav a')) {
			await browser.click('header nav a', { text: tab });
			assert(/Counters|Timeline/.test(tab) || (await browser.text('main')).includes('script><b>x'), tab);
			assert(!(await browser.texts('b')).some(text => text.startsWith('x;')), tab);
		}
	},

	async 'a huge listing is whole, small and easy to move in'() {
		const place = () => browser.run(() => document.querySelector('.scroller').scrollTop);

		await open(['huge'], 'tab=code&kernel=k1&at=0x71000');
		assert(fs.statSync('out.html').size < 10e6);
		assert.doesNotMatch(await browser.text('main'), /did not fit/);
		assert(await browser.run(() => document.querySelectorAll('*').length) < 2000);
		for (const selector of ['.chosen', '.headings', '.full h3'])
			assert(await isInSight(selector), selector);
		await browser.press('ArrowDown');
		assert.match(await browser.text('.chosen'), /0x71008 v_mov_b32/);
		assert.match(await browser.run(() => location.hash), /at=0x71008/);

		await browser.run(() => document.querySelector('.scroller').scrollTo(0, 1900000));
		await browser.settle();
		await browser.click('.sheet .line:nth-child(30) a');
		await browser.press('Home');
		await browser.back();
		assert.equal(await place(), 1900000);
		await browser.press('End');
		assert.match(await browser.text('.chosen'), /s_endpgm/);

		await browser.run(() => location.hash = 'tab=code&kernel=k3');
		await browser.settle();
		assert.match(await browser.text('main'), /did not fit in this page/);
	},

	async 'Back returns to where the summary was'() {
		await open([tape]);
		await browser.point('td.code a', { text: 's_waitcnt vmcnt(0)' });

		const top = await browser.run(() => scrollY);

		await browser.click('td.code a', { text: 's_waitcnt vmcnt(0)' });
		await browser.back();
		assert(top > 0);
		assert.deepEqual(await browser.run(() => [scrollY, document.activeElement.textContent]), [top, 's_waitcnt vmcnt(0)']);
	},

	async 'two captures are side by side'() {
		const captures = [tape, `${tapes}/navi31-prefetch`];

		sqtrace('diff', ...captures, '-o', 'out.html');
		await browser.open('out.html');
		assert.deepEqual((await tableRows('main')).slice(0, 2), linesOf(sqtrace('diff', ...captures, '--by', 'kernel')));
		assert.equal(occurrences(await browser.text('.sides'), 'Main loop'), 2);
		await browser.click('.card:not(.side *) td.code a', { text: 's_waitcnt vmcnt' });

		const [before, after] = await browser.texts('.chosen');

		assert.match(before, /s_waitcnt vmcnt/);
		assert.match(after, /s_waitcnt vmcnt/);
		assert.notEqual(before, after);
	},
};

const checksOfRealCaptures = {
	async 'the bars of two captures have their states in one order'() {
		sqtrace('diff', ...['before', 'after'].map(side => `${reference}/field/gfx950-triton-${side}`), '-o', 'out.html');
		await browser.open('out.html');

		const [before, after] = await browser.run(() => [...document.querySelectorAll('.large:not(.side *)')]
			.map(bar => [...bar.children].map(part => part.textContent)));

		assert(before.length > 3);
		assert.deepEqual(after.filter(state => before.includes(state)), before.filter(state => after.includes(state)));
	},

	async 'an instruction has one share, where SIMDs are empty too'() {
		const capture = `${reference}/field/gfx950-triton-barrier`;

		await open([capture]);

		const share = (await tableRows('main')).find(row => row.endsWith('s_waitcnt vmcnt(0)')).split(' ')[0];

		await browser.click('td.code a', { text: 's_waitcnt vmcnt(0)' });
		assert.equal((await browser.text('.chosen')).split(' ')[0], share);
		assert.match(sqtrace('report', capture, '--by', 'topdown'), / empty /);
		assert.match(sqtrace('report', capture, '--by', 'instruction'), /^address +of exposed /);
	},

	async 'a barrier leads to the late wave, and to what held it'() {
		await open([`${reference}/field/gfx950-triton-barrier`]);
		await browser.click('tr:not([hidden]) .actions a[href*="at=0x215c"]', { text: 'timeline' });

		const [, wave] = (await browser.text('.details')).match(/wave (\S+) was late: .* barrier at 0x215c .*\(stall_memory\)/);

		assert(await canvasHas(await swatchColour('barrier')));
		await browser.click('.details button', { text: 'Show what held it' });
		assert((await browser.text('.details')).startsWith(`Wave ${wave} `));
		assert.match(await browser.text('.chosen'), /stall_memory .* buffer_load_dwordx4/);
	},

	async 'the plot of waves gives kernel, time and value, though the clock drifts'() {
		await open([`${reference}/corpus/gfx1200-gemm1024`]);

		const values = await browser.run(() => data.captures[0].waves.values);
		const peak = Math.max(...values);

		assert(peak > 1000 && peak <= 1024, `a peak of ${peak}`);
		await browser.point('.area', { x: (values.indexOf(peak) + 0.5) / values.length });
		assert.match(await browser.text('.tooltip'), /^\S+ 1,0\d\d waves at [\d.]+ [mu]s$/);
	},

	async 'a capture with no code or no instruction gives its cause'() {
		await open([`${reference}/corpus/gfx942-mla`]);
		assert.equal(occurrences(await browser.text('main'), 'no code objects came with its traces'), 1);
		assert.doesNotMatch(fs.readFileSync('out.html', 'utf8'), /corpus/);
		await browser.click('header nav a', { text: 'Code' });
		assert.equal(await browser.text('main'), 'No code: the capture holds no code objects.');
		await open([`${reference}/corpus/gfx1100-empty`]);
		assert.match(await browser.text('main'), /their kernel is empty, or instruction timing was off/);
		assert.doesNotMatch(await browser.text('main'), /samples/);
	},
};

async function main() {
	const hasReference = fs.existsSync(`${reference}/corpus`);

	if (!hasReference)
		console.log('no reference captures, so the checks of real ones are skipped');
	await browser.start();
	for (const [name, check] of Object.entries({ ...checks, ...hasReference ? checksOfRealCaptures : {} })) {
		try {
			if (name.includes(only))
				await check();
			assert.deepEqual(browser.errors.splice(0), []);
		} catch (error) {
			console.log(`FAILED: ${name}\n${error.stack}`);
			process.exitCode = 1;
		}
	}
	await browser.close();
}

main();
