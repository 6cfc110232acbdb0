// A whole chip: the mounted design `TROIKA_TOP, block RAM as its memory, and a serial link.
`default_nettype none

module troika_board #(
    parameter BEAT_BYTES = 4,
    parameter MEMORY_BYTES = 8192,
    parameter BIT_CYCLES = 12
) (
`ifdef TROIKA_PULLED_UP
    // Nothing reads these. They are ports so that their pins get pull-up resistors.
    input  wire [`TROIKA_PULLED_UP-1:0] pulled_up,
`endif
    input  wire clk,
    input  wire rx,
    output wire tx
);
    // An iCE40's RAM is not ready for some microseconds after its configuration.
    reg [8:0] age = 9'd0;
    wire      rst = !age[8];
    always @(posedge clk) if (rst) age <= age + 9'd1;

    wire        in_valid, out_valid, out_ready, stores, loads;
    wire [7:0]  in_data, out_data, received, loaded;
    wire [23:0] address;
    wire [31:0] value, answer;
    wire        write_valid, write_ready, written, read_valid, read_ready, was_read;

    troika_uart #(.BIT_CYCLES(BIT_CYCLES)) uart (
        .clk(clk), .rst(rst), .rx(rx), .tx(tx), .in_valid(in_valid), .in_data(in_data),
        .out_valid(out_valid), .out_ready(out_ready), .out_data(out_data));

    troika_link link (
        .clk(clk), .rst(rst), .in_valid(in_valid), .in_data(in_data),
        .out_valid(out_valid), .out_ready(out_ready), .out_data(out_data),
        .address(address), .stores(stores), .received(received), .loads(loads), .loaded(loaded),
        .value(value), .write_valid(write_valid), .write_ready(write_ready),
        .read_valid(read_valid), .read_ready(read_ready), .answered(written || was_read),
        .answer(answer));

    wire                    arvalid, arready, rvalid, rready, rlast;
    wire                    awvalid, awready, wvalid, wready, wlast, bvalid, bready;
    wire [63:0]             araddr, awaddr;
    wire [7:0]              arlen;
    wire [1:0]              rresp, bresp;
    wire [8*BEAT_BYTES-1:0] rdata, wdata;
    wire [BEAT_BYTES-1:0]   wstrb;

    troika_board_ram #(.BYTES(MEMORY_BYTES), .BEAT_BYTES(BEAT_BYTES)) memory (
        .clk(clk), .rst(rst),
        .address(address), .stores(stores), .stored(received), .loads(loads), .loaded(loaded),
        .arvalid(arvalid), .arready(arready), .araddr(araddr), .arlen(arlen),
        .rvalid(rvalid), .rready(rready), .rdata(rdata), .rlast(rlast), .rresp(rresp),
        .awvalid(awvalid), .awready(awready), .awaddr(awaddr),
        .wvalid(wvalid), .wready(wready), .wdata(wdata), .wstrb(wstrb), .wlast(wlast),
        .bvalid(bvalid), .bready(bready), .bresp(bresp));

    `TROIKA_TOP #(.RELOCATES(0)) kernel (
        .ap_clk(clk), .ap_rst_n(!rst),
        .s_axi_control_awvalid(write_valid), .s_axi_control_awready(write_ready),
        .s_axi_control_awaddr(address[11:0]), .s_axi_control_awprot(3'd0),
        .s_axi_control_wvalid(write_valid), .s_axi_control_wdata(value), .s_axi_control_wstrb(4'hf),
        .s_axi_control_bvalid(written), .s_axi_control_bready(1'b1),
        .s_axi_control_arvalid(read_valid), .s_axi_control_arready(read_ready),
        .s_axi_control_araddr(address[11:0]), .s_axi_control_arprot(3'd0),
        .s_axi_control_rvalid(was_read), .s_axi_control_rready(1'b1), .s_axi_control_rdata(answer),

        .m_axi_gmem_arvalid(arvalid), .m_axi_gmem_arready(arready), .m_axi_gmem_araddr(araddr),
        .m_axi_gmem_arlen(arlen), .m_axi_gmem_rvalid(rvalid), .m_axi_gmem_rready(rready),
        .m_axi_gmem_rdata(rdata), .m_axi_gmem_rlast(rlast), .m_axi_gmem_rresp(rresp),
        .m_axi_gmem_awvalid(awvalid), .m_axi_gmem_awready(awready), .m_axi_gmem_awaddr(awaddr),
        .m_axi_gmem_wvalid(wvalid), .m_axi_gmem_wready(wready), .m_axi_gmem_wdata(wdata),
        .m_axi_gmem_wstrb(wstrb), .m_axi_gmem_wlast(wlast), .m_axi_gmem_bvalid(bvalid),
        .m_axi_gmem_bready(bready), .m_axi_gmem_bresp(bresp),
        .m_axi_gmem_rid(1'b0), .m_axi_gmem_bid(1'b0));
endmodule

`default_nettype wire
