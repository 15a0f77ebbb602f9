-- SPDX-License-Identifier: MIT
-- The launches of 1000_kernel_trace.csv, in the parts of a rocpd database that sqtrace reads.
PRAGMA page_size = 512;
CREATE TABLE rocpd_info_process (command, environment);
INSERT INTO rocpd_info_process VALUES ('app --key secret', '{"TOKEN": "secret"}');
CREATE TABLE rocpd_info_agent (id, guid, type, logical_index, name, product_name, extdata);
INSERT INTO rocpd_info_agent VALUES (9, 'g', 'GPU', 2, 'gfx950', 'AMD Instinct MI350X',
	'{"cu_count": 256, "num_shader_banks": 32, "max_engine_clk_fcompute": 2200}');
CREATE TABLE rocpd_info_kernel_symbol (id, guid, kernel_name);
INSERT INTO rocpd_info_kernel_symbol VALUES (1, 'g', 'fill.kd'), (2, 'g', 'gemm.kd'), (3, 'g', 'copy.kd');
CREATE TABLE rocpd_kernel_dispatch (dispatch_id, kernel_id, start, "end", guid DEFAULT 'g',
	agent_id DEFAULT 9, queue_id, tid, group_segment_size, private_segment_size,
	workgroup_size_x, workgroup_size_y, workgroup_size_z, grid_size_x, grid_size_y, grid_size_z);
INSERT INTO rocpd_kernel_dispatch (dispatch_id, kernel_id, start, "end") VALUES
	(1, 1, 1700000000000000, 1700000000010000),
	(2, 2, 1700000000020000, 1700000000055000),
	(3, 3, 1700000000060000, 1700000000078000),
	(4, 2, 1700000000090000, 1700000000115000),
	(5, 3, 1700000000120000, 1700000000132000);
