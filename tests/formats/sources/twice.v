// Doubles each word, and adds a bias.
module twice #(parameter SHIFT = 0) (
    input  wire        clk,
    input  wire        rst,
    input  wire [15:0] in,
    input  wire [15:0] bias,
    input  wire        strobe,
    output reg  [15:0] out,
    output reg         fresh
);
    always @(posedge clk) {out, fresh} <= {(in << SHIFT) + bias, strobe && !rst};
endmodule
