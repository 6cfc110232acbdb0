// Block RAM as a design's memory: an AXI4 slave for bursts of whole beats, and a port of single
// bytes that the host uses between launches. BYTES is a multiple of 4 KiB, so a burst lies inside
// or outside as a whole. One outside gets an error and writes nothing.
`default_nettype none

module troika_board_ram #(
    parameter BYTES = 8192,
    parameter BEAT_BYTES = 4
) (
    input  wire                    clk,
    input  wire                    rst,

    input  wire [23:0]             address,
    input  wire                    stores,
    input  wire [7:0]              stored,
    input  wire                    loads,
    output wire [7:0]              loaded,

    input  wire                    arvalid,
    output wire                    arready,
    input  wire [63:0]             araddr,
    input  wire [7:0]              arlen,
    output reg                     rvalid,
    input  wire                    rready,
    output wire [8*BEAT_BYTES-1:0] rdata,
    output reg                     rlast,
    output reg  [1:0]              rresp,

    input  wire                    awvalid,
    output wire                    awready,
    input  wire [63:0]             awaddr,
    input  wire                    wvalid,
    output reg                     wready,
    input  wire [8*BEAT_BYTES-1:0] wdata,
    input  wire [BEAT_BYTES-1:0]   wstrb,
    input  wire                    wlast,
    output reg                     bvalid,
    input  wire                    bready,
    output wire [1:0]              bresp
);
    localparam LOW = $clog2(BEAT_BYTES), HIGH = $clog2(BYTES);
    localparam [31:0] END = BYTES;
    localparam [BEAT_BYTES-1:0] FIRST_LANE = 1, NO_LANE = 0;

    reg [HIGH-1:LOW] read_at, write_at;
    reg [7:0]        reads_left;
    reg              is_reading, read_strays, write_strays;

    wire reads = is_reading && (rready || !rvalid);
    wire writes = wvalid && wready;

    function strays(input [63:0] at);
        strays = at[63:HIGH] != 0 || {1'b0, at[HIGH-1:0]} >= END[HIGH:0];
    endfunction

    assign arready = !is_reading;
    assign awready = !wready && !bvalid;
    assign bresp = {write_strays, 1'b0};
    assign loaded = rdata[8*address[LOW-1:0] +: 8];

    troika_ram #(.WIDTH(8 * BEAT_BYTES), .DEPTH(BYTES / BEAT_BYTES), .LANES(BEAT_BYTES)) ram (
        .clk(clk),
        .write_enable(stores ? FIRST_LANE << address[LOW-1:0]
                             : writes && !write_strays ? wstrb : NO_LANE),
        .write_address(stores ? address[HIGH-1:LOW] : write_at),
        .write_data(stores ? {BEAT_BYTES{stored}} : wdata),
        .read_enable(loads || reads),
        .read_address(loads ? address[HIGH-1:LOW] : read_at),
        .read_data(rdata)
    );

    always @(posedge clk) begin
        if (rready) rvalid <= 1'b0;
        if (reads) begin
            {rvalid, rlast, rresp} <= {1'b1, reads_left == 0, read_strays, 1'b0};
            {is_reading, reads_left} <= {reads_left != 0, reads_left - 8'd1};
            read_at <= read_at + 1'b1;
        end
        if (arvalid && arready)
            {is_reading, read_strays, read_at, reads_left} <=
                {1'b1, strays(araddr), araddr[HIGH-1:LOW], arlen};

        if (bready) bvalid <= 1'b0;
        if (writes) {wready, bvalid} <= {!wlast, wlast};
        if (writes) write_at <= write_at + 1'b1;
        if (awvalid && awready)
            {wready, write_strays, write_at} <= {1'b1, strays(awaddr), awaddr[HIGH-1:LOW]};

        if (rst) {is_reading, rvalid, wready, bvalid} <= 4'd0;
    end

    wire unused = &{1'b0, address};
endmodule

`default_nettype wire
