// The board's end of the serial protocol, which src/device/fpga/links/serial.c describes.
//
// A damaged request gets no reply, and the host sends it again. Bytes for memory are stored as they
// come, at an address that was checked; a repeat overwrites them. A repeated request for a register
// is answered but not carried out, since starting a launch and reading `done` have effects.
`default_nettype none

module troika_link (
    input  wire        clk,
    input  wire        rst,
    input  wire        in_valid,
    input  wire [7:0]  in_data,
    output wire        out_valid,
    input  wire        out_ready,
    output wire [7:0]  out_data,

    output reg  [23:0] address,
    output wire        stores,
    output reg  [7:0]  received,
    output wire        loads,
    input  wire [7:0]  loaded,

    output reg  [31:0] value,  // or how many bytes of memory are left
    output wire        write_valid,
    input  wire        write_ready,
    output wire        read_valid,
    input  wire        read_ready,
    input  wire        answered,
    input  wire [31:0] answer  // stays until the next read
);
    localparam [7:0] FLAG = 8'h7e, ESCAPE = 8'h7d, FLIP = 8'h20;
    localparam [31:0] POLYNOMIAL = 32'hedb88320, INTACT = 32'hdebb20e3;
    localparam [3:0] FIELD_BYTES = 9, HEADER_BYTES = 13, WORD_BYTES = 4;
    localparam [3:0] IDLE = 0, HEADER = 1, PAYLOAD = 2, TRAILER = 3, ASK = 4, AWAIT = 5,
                     SEND_FLAG = 8, SEND_NUMBER = 9, SEND_DATA = 10, SEND_CHECK = 11;

    reg [3:0]  state, count;
    reg [7:0]  kind, number, last_number;
    reg [31:0] crc;
    reg        got, is_escaped, sent_escape;

    wire writes = kind[0], is_register = kind[1], is_sending = state[3];
    wire is_listening = state <= TRAILER;
    wire has_bytes = value[15:0] != 0;
    wire has_data = is_register ? count != WORD_BYTES : !writes && has_bytes;

    wire [7:0] plain = state == SEND_NUMBER ? number
                     : state == SEND_CHECK ? ~crc[7:0]
                     : is_register ? answer[8*count[1:0] +: 8] : loaded;
    wire escapes = (plain == FLAG || plain == ESCAPE) && !sent_escape && state != SEND_FLAG;
    wire sent = out_valid && out_ready && !escapes;

    assign out_valid = is_sending && (state != SEND_DATA || has_data);
    assign out_data = state == SEND_FLAG ? FLAG : escapes ? ESCAPE
                    : sent_escape ? plain ^ FLIP : plain;
    assign stores = state == PAYLOAD && has_bytes && got;
    assign loads = is_sending && !is_register && !writes;
    assign write_valid = state == ASK && writes;
    assign read_valid = state == ASK && !writes;

    function [31:0] with_byte(input [31:0] earlier, input [7:0] data);
        integer i;
        begin
            with_byte = earlier ^ {24'd0, data};
            for (i = 0; i < 8; i = i + 1)
                with_byte = (with_byte >> 1) ^ (with_byte[0] ? POLYNOMIAL : 32'd0);
        end
    endfunction

    // Taking in its own low byte shifts the sum, which is how it is sent.
    wire [7:0] summed = !is_sending ? received : state == SEND_CHECK ? crc[7:0] : plain;

    task begin_part(input [3:0] next);
        {state, count, crc} <= {next, 4'd0, 32'hffffffff};
    endtask

    always @(posedge clk) begin
        got <= in_valid && in_data != FLAG && in_data != ESCAPE && is_listening;
        if (in_valid) is_escaped <= in_data == ESCAPE;
        if (in_valid) received <= is_escaped ? in_data ^ FLIP : in_data;
        if (out_valid && out_ready) sent_escape <= escapes;
        if (got || sent) {count, crc} <= {count + 4'd1, with_byte(crc, summed)};
        if (stores || (sent && state == SEND_DATA))
            {address, value[15:0]} <= {address + 24'd1, value[15:0] - 16'd1};

        case (state)
            HEADER:
                if (got && count < FIELD_BYTES)
                    {value, address, number, kind} <= {received, value, address, number};
                else if (count == HEADER_BYTES && crc != INTACT) state <= IDLE;
                else if (count == HEADER_BYTES) begin
                    last_number <= number;
                    if (is_register) state <= number == last_number ? SEND_FLAG : ASK;
                    else begin_part(writes ? PAYLOAD : SEND_FLAG);
                end
            PAYLOAD: if (!has_bytes) {state, count} <= {TRAILER, 4'd0};
            TRAILER: if (count == WORD_BYTES) state <= crc == INTACT ? SEND_FLAG : IDLE;
            ASK: if (writes ? write_ready : read_ready) state <= AWAIT;
            AWAIT: if (answered) state <= SEND_FLAG;
            SEND_FLAG: if (sent) begin_part(SEND_NUMBER);
            SEND_NUMBER: if (sent) {state, count} <= {SEND_DATA, 4'd0};
            SEND_DATA: if (!has_data) {state, count} <= {SEND_CHECK, 4'd0};
            SEND_CHECK: if (sent && count == WORD_BYTES - 1) state <= IDLE;
            default: ;
        endcase
        if (in_valid && in_data == FLAG && is_listening) begin_part(HEADER);
        if (rst) {state, sent_escape} <= {IDLE, 1'b0};
    end

    wire unused = &{1'b0, kind[7:2]};
endmodule

`default_nettype wire
