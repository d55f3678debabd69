#include "io/arrays.hpp"

#include <bit>
#include <cmath>
#include <random>

#include "io/csv.hpp"
#include "io/npy.hpp"
#include "support/scratch.hpp"

namespace saddlefield::io {
namespace {

using scratch::message_of;
using testing::HasSubstr;
using namespace std::string_literals;

TEST(Csv, EveryOrdinaryFormGivesTheCleanTable) {
  const Array clean{{3, 2}, {0.5, -1.25, 1234.5, 3, -0.125, 1e-3}};
  for (const char* text : {
           "0.5,-1.25\n1234.5,3\n-0.125,0.001\n",
           "0.5,-1.25\r\n1234.5,3\r\n-0.125,0.001",
           "0.5,-1.25\r1234.5,3\r-0.125,0.001\r",
           "\xEF\xBB\xBF"
           "a,b\n0.5,-1.25\n\n1234.5,3\n,\n-0.125,0.001\n\n",
           "Particles; run 3\n\n\"x, left\",x1\n\"0.5\",\"-1.25\"\n1234.5, 3 ,\n-0.125,0.001\n",
           "0.5\t-1.25\n1234.5\t3\n-0.125\t0.001\n",
           "# numpy.savetxt\n5e-01 -1.25e+00\n1.2345e+03 3.0e+00\n-1.25e-01 1e-03\n",
           "% MATLAB\n   5.0E-01  -1.25E+00\n   1.2345D+03   +3\n  -.125   1.0E-03\n",
           "sep=;\n0.5;-1.25\n1234.5;3\n-0.125;0.001\n",
           "Gr\xF6\xDF"
           "e;H\xF6he\n0,5;-1,25\n1234,5;3\n-0,125;0,001\n",
           "0,5\t\u22121,25\n1234,5\t3\n\u22120,125\t1E-3\n",
           ",0,1\n0,0.5,-1.25\n1,1234.5,3.0\n2,-0.125,0.001\n",
           "\tfirst axis\tsecond axis\n0\t0.5\t-1.25\n1\t1234.5\t3.0\n2\t-0.125\t0.001\n",
           "\"\",\"V1\",\"V2\"\n\"1\",0.5,-1.25\n\"2\",1234.5,3\n\"3\",-0.125,0.001\n",
           ",,\n,a,b\n,0.5,-1.25\n,1234.5,3\n,-0.125,0.001\n",
       }) {
    EXPECT_EQ(parse_csv(text, "p.csv"), clean) << text;
  }
}

TEST(Csv, SmallIntegersAreData) {
  EXPECT_EQ(parse_csv("0,1\n-1,0\n", "p").values, (std::vector<double>{0, 1, -1, 0}));
  EXPECT_EQ(parse_csv("0\n0.25\n0.5\n", "p").values, (std::vector<double>{0, 0.25, 0.5}));
}

TEST(Csv, AFaultOrAnAmbiguityIsNamedWithItsLine) {
  for (const auto& [text, expected] : std::vector<std::pair<std::string, std::string>>{
           {"1,2\n3\n", "p.csv:1: this row has a comma and the last has none"},
           {"1,2\n3\n4,5\n", "p.csv:2: this row has 1 cells, but line 1 has 2"},
           {"1,2,3\n4,,6\n", "p.csv:2: cell 2 is empty"},
           {",2\n3,4\n", "p.csv:1: cell 1 is empty"},
           {"a,b\n1,\n2,\n", "p.csv:2: cell 2 is empty"},
           {"1\n\"\"\n2\n", "p.csv:2: the cell is empty"},
           {"1.O\n2\n", "p.csv:1: cell 1 is '1.O'"},
           {"n/a\n2\n", "p.csv:1: cell 1 is 'n/a'"},
           {"\uFF10.5\n2\n", "p.csv:1: cell 1"},
           {"about 0.5\n2\n", "p.csv:1: this line mixes words and numbers"},
           {"oops,2\n3,4\n", "p.csv:1: this line mixes words and numbers"},
           {"1,nan\n", "'nan', not a finite number"},
           {"1e999\n", "not a finite number"},
           {"1,234;2\n5,678;3\n", "p.csv:1: the comma in '1,234' may mark decimals or thousands"},
           {"1,5;2.5\n", "may mark decimals or thousands"},
           {"0,5\n1,05\n", "p.csv:2: this may be one number with a decimal comma"},
           {"0,1\n0.5,0.25\n1.5,2.0\n", "the column numbers that pandas writes"},
           {"a,b\n", "holds no numbers"},
           {"", "holds no numbers"},
           {"\xFF\xFE"
            "1\0"s,
            "UTF-16"},
       }) {
    const std::string_view bytes = text;
    EXPECT_THAT(message_of([&] { parse_csv(bytes, "p.csv"); }), HasSubstr(expected));
  }
}

TEST(Csv, WrittenTablesReadBackToTheBit) {
  const scratch::Folder folder;
  Table table{{"step", "=cmd|' /C calc'!A0", "a \"b\", <c>"}, {}};
  std::string text = csv_header(table.names);
  EXPECT_THAT(text, testing::StartsWith("step,'=cmd"));
  std::mt19937_64 random(1);
  for (int i = 0; i < 1000; ++i) {
    const std::vector<double> row{1e5 * i, std::bit_cast<double>(random() >> 2), -1.0 / (i + 1)};
    table.cells.insert(table.cells.end(), row.begin(), row.end());
    text += csv_row(row);
  }
  EXPECT_THAT(text, HasSubstr("\n100000,"));
  const std::filesystem::path path = folder.write("t.csv", text + "7,0.");
  EXPECT_EQ(read_table(path).names, table.names);
  EXPECT_EQ(read_table(path).cells, table.cells);
  const std::vector<double> thinned = read_table(path, 100).column("step");
  EXPECT_LE(thinned.size(), 101);
  EXPECT_EQ(thinned.back(), 999e5);
}

template <class T>
std::string npy_file(const std::string& descr, const std::string& rest,
                     const std::vector<T>& data) {
  const std::string header = "{'descr': '" + descr + "', " + rest + ", }\n";
  return "\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header +
         std::string(reinterpret_cast<const char*>(data.data()), data.size() * sizeof(T));
}

TEST(Npy, EveryTypeAndOrderGivesTheSameArray) {
  const Array clean{{2, 3}, {1, -2, 3, 4, 5, 6}};
  const std::string c_order = "'fortran_order': False, 'shape': (2, 3)";
  for (const std::string& bytes : {
           npy_file<double>("<f8", c_order, {1, -2, 3, 4, 5, 6}),
           npy_file<float>("<f4", c_order, {1, -2, 3, 4, 5, 6}),
           npy_file<std::uint16_t>("<f2", c_order,
                                   {0x3C00, 0xC000, 0x4200, 0x4400, 0x4500, 0x4600}),
           npy_file<std::int64_t>("<i8", c_order, {1, -2, 3, 4, 5, 6}),
           npy_file<std::int8_t>("|i1", c_order, {1, -2, 3, 4, 5, 6}),
           npy_file<std::uint16_t>(">i2", c_order, {0x100, 0xFEFF, 0x300, 0x400, 0x500, 0x600}),
           npy_file<double>("<f8", "'shape': (2L,3L), 'fortran_order': True", {1, 4, -2, 5, 3, 6}),
       }) {
    EXPECT_EQ(parse_npy(bytes, "a.npy"), clean) << bytes.substr(10, 20);
  }
}

TEST(Npy, AFalseHeaderIsRefusedBeforeAllocating) {
  const auto fault = [](const std::string& descr, const std::string& shape) {
    const std::string bytes =
        npy_file<double>(descr, "'fortran_order': False, 'shape': " + shape, {1, 2});
    return message_of([&] { parse_npy(bytes, "a.npy"); });
  };
  EXPECT_THAT(fault("<f8", "(1152921504606846976,)"), HasSubstr("but holds 2 values"));
  EXPECT_THAT(fault("<f8", "(9223372036854775809, 2)"), HasSubstr("but holds 2 values"));
  EXPECT_THAT(fault("<f8", "(1,)"), HasSubstr("but holds 2 values"));
  EXPECT_THAT(fault("<f8", "(-2,)"), HasSubstr("damaged"));
  EXPECT_THAT(fault("<c16", "(1,)"), HasSubstr("astype(float)"));
  EXPECT_THAT(fault("|O", "(2,)"), HasSubstr("not plain real numbers"));
  EXPECT_THAT(message_of([] { parse_npy("PK\3\4", "a.npy"); }), HasSubstr("not an NPY file"));
}

TEST(Npy, WrittenFilesAreAlignedAndReadBack) {
  const scratch::Folder folder;
  for (const Array& array : {Array{{}, {2}}, Array{{2}, {1, 2}}, Array{{1, 2, 1}, {0.1, -0.0}}}) {
    write_npy(folder / "a.npy", array);
    const std::string bytes = folder.read("a.npy");
    EXPECT_EQ((bytes.size() - 8 * array.values.size()) % 64, 0);
    EXPECT_EQ(read_array(folder / "a.npy"), array);
    for (std::size_t size = 0; size < bytes.size(); ++size) {
      EXPECT_THROW(parse_npy(bytes.substr(0, size), "a.npy"), InputError);
    }
  }
}

TEST(Arrays, FilesThatCannotServeAreNamed) {
  const scratch::Folder folder;
  write_npy(folder / "nan.npy", {{2, 2}, {1, 2, 3, std::nan("")}});
  EXPECT_THAT(message_of([&] { read_array(folder / "nan.npy"); }), HasSubstr("nan in row 1"));
  EXPECT_THAT(message_of([&] { read_array(folder / "no.csv"); }), HasSubstr("No such file"));
  EXPECT_THAT(message_of([&] { read_array(folder.path()); }), HasSubstr("a folder"));
  std::filesystem::resize_file(folder.write("big.toml", ""), 3 << 20);
  EXPECT_THAT(message_of([&] { read_input(folder / "big.toml", 2 << 20); }),
              HasSubstr("the limit on its size is 2 MiB"));
}

TEST(Arrays, WeightsAreScaledOnce) {
  Cloud cloud = to_cloud({{3}, {0, 1, 2}}, "a");
  set_weights(cloud, {{3}, {1, 2, 4}}, "w");
  const std::vector<double> scaled = cloud.weights;
  EXPECT_DOUBLE_EQ(scaled[2], 4.0 / 7);
  set_weights(cloud, {{3}, scaled}, "w");
  EXPECT_EQ(cloud.weights, scaled);
  EXPECT_THROW(set_weights(cloud, {{3}, {1, -1, 4}}, "w"), InputError);
  EXPECT_THROW(set_weights(cloud, {{2}, {1, 1}}, "w"), InputError);
}

}  // namespace
}  // namespace saddlefield::io
