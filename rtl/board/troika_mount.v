// What a design needs around it on real hardware. It listens to the writes of four registers that
// the shell leaves free:
//
//   0xf18  the address of the design's window of memory, a multiple of 4 KiB (two words)
//   0xf20  the window's size in units of 4 KiB; 0 for no limit
//   0xf24  any write resets the design, which must be idle
//
// The design's addresses count from the window's start, so the host's buffers keep theirs wherever
// the window is. A burst beyond its end goes to its first page, and from then on every response is
// an error until the size is written again. Without RELOCATES there is only the reset.
`default_nettype none

module troika_mount #(
    parameter RELOCATES = 1
) (
    input  wire        clk,
    input  wire        rst_n,
    output reg         design_rst_n,
    output reg         is_open,  // the design's registers may be asked for

    input  wire        writes,
    input  wire [11:0] offset,
    input  wire [31:0] value,
    input  wire        is_answered,

    input  wire        arvalid,
    input  wire [63:0] design_araddr,
    output wire [63:0] araddr,
    input  wire        awvalid,
    input  wire [63:0] design_awaddr,
    output wire [63:0] awaddr,
    output reg         has_strayed
);
    localparam [11:0] BASE_LOW = 12'hf18, BASE_HIGH = 12'hf1c, PAGES = 12'hf20, RESET = 12'hf24;

    reg [63:12] base;
    reg [31:0]  pages;
    reg [3:0]   resetting;
    reg         will_reset;

    wire read_strays = RELOCATES && pages != 0 && design_araddr[63:12] >= {20'd0, pages};
    wire write_strays = RELOCATES && pages != 0 && design_awaddr[63:12] >= {20'd0, pages};
    wire [63:12] start = RELOCATES ? base : 52'd0;

    assign araddr = {read_strays ? start : start + design_araddr[63:12], design_araddr[11:0]};
    assign awaddr = {write_strays ? start : start + design_awaddr[63:12], design_awaddr[11:0]};

    always @(posedge clk) begin
        if ((arvalid && read_strays) || (awvalid && write_strays)) has_strayed <= 1'b1;
        if (writes)
            case (offset)
                BASE_LOW: base[31:12] <= value[31:12];
                BASE_HIGH: base[63:32] <= value;
                PAGES: {pages, has_strayed} <= {value, 1'b0};
                RESET: {will_reset, is_open} <= 2'b10;
                default: ;
            endcase

        // The reset waits for the write's response, which it would wipe out, and ends some cycles
        // before the registers open again.
        design_rst_n <= rst_n && resetting < 8;
        if (resetting != 0) resetting <= resetting - 4'd1;
        if (resetting == 1) is_open <= 1'b1;
        if (will_reset && is_answered) {will_reset, resetting} <= {1'b0, 4'd15};
        if (!rst_n) {base, pages, has_strayed, will_reset, is_open, resetting} <= {87'd0, 4'd15};
    end
endmodule

`default_nettype wire
