#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Archives, compressed files and pipes.
# shellcheck source=../lib.sh
source "$(dirname "$0")/../lib.sh"

# Makes the folder "run", with its table in "want". Temporary files go into "tmp".
prepare() {
	sqtrace-as "$source_root/selftests/fuzz/short.trace" run gfx1100
	rm -f run/pcs.txt
	mkdir tmp
	export TMPDIR=$PWD/tmp
	table -i run >want
}

table() {
	sqtrace report --by instruction --format csv "$@" 2>err | columns code_object,vaddr,hitcount,latency
}

expect_run() {
	table "$@" >got
	expect_same got want
	expect_equal "$(ls -A tmp)" ''
}

test_every_form_gives_the_same_table() {
	local file
	prepare
	cp -r run 'läuft 1'
	tar cf no_ending run
	tar czf run.tgz -C run .
	tar --zstd --format=pax -cf run.tar.zst 'läuft 1'
	python3 -m zipfile -c run.zip 'läuft 1'
	python3 -m zipfile -c artifact.zip run.tgz
	sqtrace convert -i run -o run.data
	sqtrace convert -i run -o run.rgp
	gzip -k run.rgp
	zstd -q run.data -o packed
	mkdir download
	cp run.zip download
	for file in no_ending run.tgz run.tar.zst run.zip artifact.zip run.rgp.gz packed download; do
		expect_run -i $file
		expect_equal "$(<err)" ''
	done
	expect_run -i - <run.zip
	gzip <run.data | expect_run -i -
	expect_run -i <(tar c run)
}

test_compressed_files_in_a_folder() {
	prepare
	gzip -k run/*.att
	expect_run -i run
	expect_match err 'left out run/.*att.gz'
	rm run/*.att
	zstd -q --rm run/*.out run/*.txt
	expect_run -i run
	expect_equal "$(<err)" ''
	tar cf run.tar run
	expect_run -i run.tar
	expect_status 1 sqtrace convert -i run --to rgp -o run/code_object_1.out.zst
	expect_match err 'it is also an input'
}

test_an_archive_beside_its_folder_counts_once() {
	prepare
	mkdir both
	tar czf both/run.tar.gz run
	mv run both
	expect_run -i both
	expect_match err 'left out both/run.tar.gz'
}

test_names_and_links_lead_to_no_real_file() {
	prepare
	cp run/code_object_1.out outside.out
	python3 - <<-'PYTHON'
		import glob, os, tarfile
		with tarfile.open("odd.tar", "w") as tar:
		    for path in glob.glob("run/*.*t"):
		        tar.add(path, "../../" + path if path.endswith("att") else "/" + path.replace("code_", "kept/code_").replace(".out", ".bin"))
		    for name, target in ("code_object_1.out", "kept/code_object_1.bin"), ("code_object_2.out", os.path.abspath("outside.out")):
		        link = tarfile.TarInfo("run/" + name)
		        link.type, link.linkname = tarfile.SYMTYPE, target
		        tar.addfile(link)
	PYTHON
	rm -r run
	expect_run -i odd.tar
	expect_match err 'left out odd.tar/run/code_object_2.out: it is a link to no file in the archive'
	[[ ! -e run ]]
}

test_damage_is_named_and_the_rest_is_kept() {
	prepare
	head -c 300000 /dev/urandom >run/z.log
	tar --sort=name -czf whole.tgz run
	head -c 250000 whole.tgz >cut.tgz
	expect_run -i cut.tgz
	expect_match err 'damage: cut.tgz: offset [0-9]+: cannot unpack run/z.log'
	printf 'changed' | dd of=whole.tgz bs=1 seek=200000 conv=notrunc status=none
	expect_status 3 sqtrace info --check -i whole.tgz
	expect_match err 'whole.tgz: offset 0: its content is corrupt'
	printf 'x' >run/d9_se0.att
	python3 -m zipfile -c run.zip run
	expect_run -i run.zip
	expect_match err 'damage: run.zip/run/d9_se0.att: offset 0: cut short'
}

test_expansion_has_a_limit() {
	prepare
	truncate -s 1G run/huge
	tar --sparse -cf bomb.tar run
	expect_status 1 sqtrace info -i bomb.tar
	expect_match err 'bomb.tar: it unpacks to over'
	head -c 80M /dev/zero | zstd -q >bomb.rgp.zst
	expect_status 1 sqtrace info -i bomb.rgp.zst
	expect_match err 'bomb.rgp.zst: it unpacks to over 6[45]'
}

has_spill_file() {
	[[ $(readlink /proc/"$1"/fd/*) == *"$TMPDIR/"*'(deleted)'* ]]
}

test_nothing_is_left_when_it_is_killed() {
	prepare
	mkfifo pipe
	sqtrace info -i - <pipe &
	exec 3>pipe
	tar c run >&3
	wait_until has_spill_file $!
	kill -KILL $!
	wait
	expect_equal "$(ls -A tmp)" ''
}

run_tests
