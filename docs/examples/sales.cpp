// Per-customer statistics from a CSV with the columns customer, amount and paid, joined with a CSV of customer and
// city.

#include <iostream>
#include <yoke/yoke.hpp>

struct Sale {
  yoke::Text customer;
  double amount;
  yoke::Optional<yoke::Timestamp> paid;
};

struct Totals {
  long sales;
  double amount;
};

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const yoke::Engine engine;
  const yoke::Counter unpaid;
  auto add_up = [](auto ctx, auto sale, auto unpaid) {
    const auto& [customer, amount, paid] = sale;
    const auto& [time, is_paid] = paid;
    if (is_paid) {
      ctx.emit(customer, yoke::make<Totals>(1, amount));
    } else {
      ++*unpaid;
    }
  };
  const auto totals = yoke::read_csv<Sale>(engine, {argv[1]}, {"customer", "amount", "paid"})
                          .map(add_up, unpaid)
                          .reduce_by_key<yoke::Text>(yoke::sum<Totals>);
  const auto cities = yoke::read_csv<yoke::KeyValue<yoke::Text, yoke::Text>>(engine, {argv[2]}, {"customer", "city"});

  yoke::OutputFile out("-");
  yoke::write_csv(out, yoke::join(totals, cities), {"customer", "sales", "amount", "city"});
  out.commit();
  std::cerr << unpaid.value() << " unpaid\n";
}
