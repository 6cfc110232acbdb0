// Looks up the low two bits of each word in a table that it loads from a file.
module lookup (
    input  wire        clk,
    input  wire        rst,
    input  wire        s_axis_tvalid,
    output wire        s_axis_tready,
    input  wire [31:0] s_axis_tdata,
    output reg         m_axis_tvalid,
    input  wire        m_axis_tready,
    output reg  [31:0] m_axis_tdata
);
    reg [31:0] entries [0:3];
    initial $readmemh("lookup.hex", entries);

    assign s_axis_tready = !m_axis_tvalid || m_axis_tready;

    always @(posedge clk) begin
        if (s_axis_tready) {m_axis_tvalid, m_axis_tdata} <= {s_axis_tvalid, entries[s_axis_tdata[1:0]]};
        if (rst) m_axis_tvalid <= 1'b0;
    end
endmodule
