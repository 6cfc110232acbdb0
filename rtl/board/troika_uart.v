// A serial port of eight data bits, no parity and one stop bit. A bit lasts BIT_CYCLES, at least 4.
//
// in_valid is high for a cycle as a byte has come; one without its stop bit is dropped.
`default_nettype none

module troika_uart #(
    parameter BIT_CYCLES = 12
) (
    input  wire       clk,
    input  wire       rst,
    input  wire       rx,
    output wire       tx,

    output reg        in_valid,
    output reg  [7:0] in_data,
    input  wire       out_valid,
    output wire       out_ready,
    input  wire [7:0] out_data
);
    localparam BITS = $clog2(BIT_CYCLES);
    localparam [31:0] WHOLE = BIT_CYCLES - 1, HALF = BIT_CYCLES / 2 - 1;
    localparam [3:0] FRAME_BITS = 10;

    reg [1:0]      settling;  // rx comes from another clock
    reg [BITS-1:0] in_wait, out_wait;
    reg [3:0]      in_left, out_left;
    reg [8:0]      out_zeroes;  // inverted, so that the line is idle from power-up

    wire line = settling[1];

    always @(posedge clk) begin
        settling <= {settling[0], rx};
        in_valid <= 1'b0;
        in_wait <= in_wait - 1'b1;
        if (rst) in_left <= 4'd0;
        else if (in_left == 0) begin
            in_wait <= HALF[BITS-1:0];
            if (!line) in_left <= FRAME_BITS;
        end else if (in_wait == 0) begin
            in_wait <= WHOLE[BITS-1:0];
            in_left <= in_left == FRAME_BITS && line ? 4'd0 : in_left - 4'd1;
            if (in_left == 1) in_valid <= line;
            else in_data <= {line, in_data[7:1]};
        end
    end

    assign out_ready = out_left == 0;
    assign tx = !out_zeroes[0];

    always @(posedge clk) begin
        out_wait <= out_ready || out_wait == 0 ? WHOLE[BITS-1:0] : out_wait - 1'b1;
        if (rst) {out_left, out_zeroes} <= 13'd0;
        else if (out_ready && out_valid) {out_left, out_zeroes} <= {FRAME_BITS, ~out_data, 1'b1};
        else if (!out_ready && out_wait == 0)
            {out_left, out_zeroes} <= {out_left - 4'd1, 1'b0, out_zeroes[8:1]};
    end
endmodule

`default_nettype wire
