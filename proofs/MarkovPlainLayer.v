(** Plain heads read a window as one number. *)

From Twoheads Require Export MarkovWindows.
Export Plain.

Lemma run_heads_sum d (H : nat -> head) m h n c :
  run_heads d (map H (seq 0 m)) h n c = h n c + Σ (j < m) attend d (H j) h n c.
Proof.
  unfold run_heads. induction m; [cbn; ring|].
  rewrite seq_S, map_app, fold_left_app. cbn [map fold_left sum Nat.add]. unfold add at 1. lra.
Qed.

Lemma score_products d (l : list (vector * vector)) V h n i : (length l <= d)%nat ->
  score d (last_head (rows (map fst l)) (rows (map snd l)) V) h n i
  = Σ (r < length l) dot d (nth r (map fst l) zero) (h n) * dot d (nth r (map snd l) zero) (h i).
Proof.
  intros L. rewrite (score_rows _ _ _ _ (length l)); auto; cbn [last_head query key key_positions]; unfold rows.
  - apply sum_ext; intros. unfold zero at 2. ring.
  - intros. rewrite nth_overflow by now rewrite map_length. apply read_zero.
Qed.

Section Layer.
  Set Default Proof Using "All".
  Variables (size k count : nat) (x : sequence).
  Hypotheses (Size : (2 <= size)%nat) (Order : (1 <= k)%nat) (Count : (2 <= count)%nat) (Over : over size x).
  Local Notation d := (2 * size + 3 + count)%nat.
  Local Notation one := (2 * size)%nat.
  Local Notation mark := (2 * size + 1)%nat.
  Local Notation flag := (2 * size + 2)%nat.
  Local Notation mean h := (2 * size + 3 + h)%nat.
  Local Notation b := (base size).
  Local Notation Delta := (spacing size k).
  Local Notation s := (tilt size k count).
  Local Notation avg := (avg (/ b) k).

  Lemma base_ge : 3 <= b /\ 0 < / b < 1.
  Proof.
    assert (3 <= b) by (pose proof (le_INR _ _ Size) as S; unfold base; cbn in S; lra).
    repeat split; [easy|apply Rinv_0_lt_compat|rewrite <- Rinv_1; apply Rinv_lt_contravar]; lra.
  Qed.
  Let Ratio : 0 < / b := proj1 (proj2 base_ge).

  Lemma power_ge : b <= b ^ k.
  Proof. pose proof base_ge. rewrite <- (pow_1 b) at 1. apply Rle_pow; [lra|easy]. Qed.

  Lemma spacing_range : 0 < Delta <= 1.
  Proof.
    pose proof base_ge. pose proof power_ge. unfold spacing. replace (INR size) with (b - 1) by (unfold base; ring).
    split; [apply Rdiv_lt_0_compat|apply Rle_trans with (1 / 1); [apply div_le|]]; lra.
  Qed.

  (** Δ is the weight of the oldest symbol. *)
  Lemma spacing_oldest : Delta = (/ b) ^ (k - 1) / mass (/ b) k.
  Proof.
    pose proof base_ge. pose proof power_ge. unfold spacing. replace (INR size) with (b - 1) by (unfold base; ring).
    replace (mass (/ b) k) with (((/ b) ^ k - 1) / (/ b - 1)) by (rewrite <- mass_closed; field; lra).
    rewrite !pow_inv. replace (b ^ (k - 1)) with (b ^ k / b); [field; lra|].
    replace k with (S (k - 1)) at 1 by lia. cbn [pow]. field. lra.
  Qed.

  Lemma tilt_pos : 0 < s.
  Proof.
    pose proof base_ge. pose proof spacing_range. unfold tilt. unfold base in *. destruct (count =? 2);
      [apply Rdiv_lt_0_compat, Rmult_lt_0_compat, pow_lt|apply Rinv_0_lt_compat]; lra.
  Qed.

  (** Index 0 of the stream is the start token, which counts as the symbol 0. *)
  Definition symbol (p : nat) : nat := match p with O => O | S i => x i end.
  Definition embedded : stream := fun p => table size (match p with O => size | S i => x i end).
  Definition read_in : stream := run_layer d embedded (first size k count).

  (** The book's v for the window that ends at index l, and its f at index p. *)
  Definition number (l : nat) : R := avg l (fun p => INR (symbol p)).
  Definition flagged (p : nat) : R := avg (p - 1) (e 0).
  Definition output (h p : nat) : R :=
    let v := number (p - newest h) in
    match h with 1%nat | 2%nat => (if count =? 2 then v else 1) / (1 + s * v) | _ => v end.

  Lemma symbol_range p : 0 <= INR (symbol p) <= b - 2.
  Proof.
    split; [apply pos_INR|]. assert (L : (S (symbol p) <= size)%nat) by (destruct p; [cbn; lia|apply Over]).
    apply le_INR in L. rewrite S_INR in L. unfold base. lra.
  Qed.

  Lemma number_range l : 0 <= number l <= b - 2.
  Proof. apply avg_range; auto using symbol_range. Qed.

  Lemma embedded_entry p c : embedded p c = e (match p with O => mark | S i => x i end) c + e one c.
  Proof. unfold embedded, table. destruct p as [|i]; [|pose proof (Over i)]; now cases. Qed.

  Lemma embedded_high p c : (size <= c)%nat -> embedded p c = e 0 p * e mark c + e one c.
  Proof. intros. rewrite embedded_entry. destruct p as [|i]; [|pose proof (Over i)]; unfold e; cases; ring. Qed.

  Lemma symbol_form f p h : (forall c, (c < size)%nat -> h c = embedded p c) ->
    dot d (of_symbol size f) h = f (symbol p) - e 0 p * f O.
  Proof.
    intros E. destruct p as [|i]; cbn [symbol e Nat.eqb indicator].
    - unfold of_symbol. rewrite read_total, sum_zero; [ring|]. intros.
      rewrite read_scale, read_e, E, embedded_entry by lia. unfold e. cases. ring.
    - specialize (Over i) as X. rewrite (read_symbol _ _ _ _ (x i)); [ring|lia|]. intros.
      rewrite E, embedded_entry by lia. unfold e. cases; ring.
  Qed.

  Lemma heft_pos h a : 0 < heft size k count h a.
  Proof. pose proof tilt_pos. pose proof (pos_INR a). destruct h as [|[|[|]]]; cbn [heft]; nra. Qed.

  Lemma reader_entry h p c : attend d (reader size k count h) embedded p c
    = e (mean h) c * output h p + e 0 h * (e flag c * flagged p).
  Proof.
    set (t i := heft size k count h (symbol i)). unfold reader.
    rewrite (attend_avg _ _ Ratio Order _ _ _ _ _ _ _ _ _ t); try lia.
    2: unfold newest; cases; lia.
    2: rewrite embedded_high by lia; unfold e; cases; ring.
    2: { intros i. rewrite (symbol_form _ i) by easy. etransitivity; [|apply exp_ln, heft_pos]. f_equal.
         replace (heft _ _ _ h 0) with 1 by (destruct h as [|[|[|]]]; cbn [heft INR]; ring). rewrite ln_1. unfold t. ring. }
    rewrite (avg_linear _ _ Ratio Order _ _ (e (mean h) c) (fun i => t i * worth size k count h (symbol i))
               (e 0 h * e flag c) (e 0)).
    2: { intros i _. read. rewrite (symbol_form _ i), read_e, embedded_high by (auto; lia).
         replace (e mark mark) with 1 by (unfold e; now cases). replace (e one mark) with 0 by (unfold e; now cases).
         unfold zero, t. destruct h; cbn [heft]; change (e 0 (S ?h)) with 0; ring. }
    unfold output, flagged. set (l := (p - newest h)%nat). pose proof (number_range l). pose proof tilt_pos.
    assert (Even : forall l, avg l (fun _ => 1) = 1) by (intros; now apply avg_const).
    assert (Same : avg l (fun i => 1 * INR (symbol i)) = number l) by (apply avg_ext; auto; intros; ring).
    assert (Tilted : avg l (fun i => 1 + s * INR (symbol i)) = 1 + s * number l) by now apply avg_affine.
    assert (Cancel : avg l (fun i => (1 + s * INR (symbol i))
                       * ((if count =? 2 then INR (symbol i) else 1) / (1 + s * INR (symbol i))))
                     = if count =? 2 then number l else 1).
    { destruct (count =? 2); [apply avg_ext|apply avg_const]; auto; intros; field; apply Rgt_not_eq, (heft_pos 1). }
    unfold t. destruct h as [|[|[|h]]]; cbn [heft worth]; rewrite ?Even, ?Same, ?Tilted, ?Cancel;
      try change (e 0 (S ?h)) with 0; change (p - 1)%nat with l || idtac; lra.
  Qed.

  Lemma read_in_entry p c :
    read_in p c = embedded p c + Σ (h < count) e (mean h) c * output h p + e flag c * flagged p.
  Proof.
    cbn [read_in run_layer first heads steps fold_left]. rewrite run_heads_sum, Rplus_assoc.
    rewrite (sum_ext _ _ _ (fun h _ => reader_entry h p c)), sum_plus. do 2 f_equal.
    rewrite (sum_single count 0); [|lia|intros]; unfold e at 1; cases; ring.
  Qed.

  Lemma read_in_low p c : (c <= flag)%nat -> read_in p c = embedded p c + e flag c * flagged p.
  Proof. intros. rewrite read_in_entry, sum_zero; [ring|]. intros. unfold e. cases. ring. Qed.

  Lemma read_marks p :
    dot d (e one) (read_in p) = 1 /\ dot d (e mark) (read_in p) = e 0 p /\ dot d (e flag) (read_in p) = flagged p.
  Proof.
    rewrite !read_e, !read_in_low, !embedded_high by lia. generalize (e 0 p). intros. unfold e. cases. lra.
  Qed.

  Lemma read_mean h p : (h < count)%nat -> dot d (e (mean h)) (read_in p) = output h p.
  Proof.
    intros H. rewrite read_e, read_in_entry, embedded_high, (sum_single count h); try lia;
      [generalize (e 0 p)|]; intros; unfold e; cases; ring.
  Qed.

  (** The book's lemma on a window as a number. *)
  Lemma short_window p : (p <= k)%nat -> Delta <= flagged p.
  Proof.
    intros P. eapply Rle_trans; [|apply (avg_term _ _ Ratio Order (p - 1) (p - 1)); try lia].
    - rewrite spacing_oldest, Nat.sub_diag, Rmult_1_r. pose proof (mass_ge _ k Ratio Order). pose proof base_ge.
      apply Rmult_le_compat_r; [left; apply Rinv_0_lt_compat; lra|].
      rewrite !pow_inv. apply Rinv_le_contravar; [apply pow_lt|apply Rle_pow]; lra || lia.
    - intros. apply indicator_range.
  Qed.

  Lemma windows n p : (p <= S n)%nat ->
    if (1 <=? p) && is_match k x n (p - 1) then flagged p = 0 /\ number (p - 1) = number (S n)
    else Delta <= flagged p \/ flagged p = 0 /\ Delta <= Rabs (number (p - 1) - number (S n)).
  Proof.
    intros P. destruct (le_lt_dec p k) as [Short|Full].
    { destruct is_match eqn:E; [apply is_match_spec in E; lia|]. rewrite andb_false_r. auto using short_window. }
    assert (F : flagged p = 0) by (apply avg_const; auto; intros; unfold e; now cases).
    destruct p as [|i]; [lia|]. replace (S i - 1)%nat with i by lia. cbn [Nat.leb andb].
    pose proof (avg_difference _ _ Ratio Order i (S n) (fun p => INR (symbol p)) ltac:(lia) ltac:(lia)) as Diff.
    fold (number i) (number (S n)) in Diff. cbv beta in Diff.
    assert (Lag : forall j, (j < k)%nat -> symbol (i - j) = x (i - S j)%nat /\ symbol (S n - j) = x (n - j)%nat).
    { intros j J. now replace (i - j)%nat with (S (i - S j)); [replace (S n - j)%nat with (S (n - j)) by lia|lia]. }
    destruct is_match eqn:E.
    - apply is_match_spec in E as [_ E]. rewrite sum_zero in Diff; [lra|].
      intros j J. destruct (Lag j J) as [-> ->]. rewrite E by easy. ring.
    - right. split; [easy|]. apply no_match in E as (j & J & Wrong); [|lia]. pose proof base_ge.
      destruct (falling_digits b ltac:(lra) k (fun j => INR (symbol (i - j)) - INR (symbol (S n - j)))) as [Z|Big].
      + intros l. pose proof (symbol_range (i - l)). pose proof (symbol_range (S n - l)).
        destruct (whole_apart (symbol (i - l)) (symbol (S n - l))) as [->|]; [left; ring|right].
        split; [easy|apply Rabs_le; lra].
      + specialize (Z j J). destruct (Lag j J) as [A B]. rewrite A, B in Z. apply Rminus_diag_uniq, INR_eq in Z. lia.
      + pose proof (Rinv_0_lt_compat (mass (/ b) k) ltac:(pose proof (mass_ge _ k Ratio Order); lra)).
        rewrite Diff, spacing_oldest. unfold Rdiv. rewrite Rabs_mult, (Rabs_pos_eq (/ _)) by lra.
        apply Rmult_le_compat_r; lra.
  Qed.

  Lemma query_near n : (k <= n)%nat ->
    - (Delta / 2 - Delta / b) <= dot d (u size k) (read_in (S n)) - number (S n) <= Delta / 2 - Delta / b.
  Proof.
    intros K. pose proof base_ge as B. pose proof spacing_range as D. unfold u. read.
    rewrite (proj1 (read_marks _)), read_mean, (symbol_form _ (S n)); [| |lia].
    2: { intros. rewrite read_in_low by lia. unfold e. cases. ring. }
    unfold output, number. rewrite (avg_slide _ _ Ratio Order (S n)) by lia. change (newest 0) with 1%nat.
    pose proof (symbol_range (S n - k)) as Old. pose proof (mass_ge _ k Ratio Order).
    assert (0 < b ^ (k - 1)) by (apply pow_lt; lra).
    replace (_ - (_ + _)) with (Delta / b * (INR (symbol (S n - k)) - (b - 2) / 2)).
    - replace (Delta / 2 - Delta / b) with (Delta / b * ((b - 2) / 2)) by (field; lra).
      assert (P : 0 < Delta / b) by (apply Rdiv_lt_0_compat; lra). clear - P Old. nra.
    - rewrite spacing_oldest. replace ((/ b) ^ k) with ((/ b) ^ S (k - 1)) by (f_equal; lia).
      cbn [pow]. rewrite pow_inv. change (INR 0) with 0. field. lra.
  Qed.

  (** Layer 2 reads the symbol, and the uniform law at the start token. *)
  Definition vote (a p : nat) : R := match p with O => / INR size | S i => indicator (x i =? a) end.

  Lemma vote_range a p : 0 <= vote a p <= 1.
  Proof.
    destruct p; [|apply indicator_range]. pose proof (le_INR _ _ Size) as S. cbn in S. cbn [vote].
    split; [left; apply Rinv_0_lt_compat|rewrite <- Rinv_1; apply Rinv_le_contravar]; lra.
  Qed.

  Lemma plain_predict kappa alpha n a : (a < size)%nat ->
    predict (plain_heads size k count kappa alpha) x n a
    = mix (1 + n + 1) (score d (last size k count kappa alpha) read_in (S n)) (vote a).
  Proof.
    intros A. apply (predict_frame size d size true); [lia| | |apply vote_range].
    - change (read_in (S n) (size + a)%nat = 0). rewrite read_in_low, embedded_high by lia. unfold e. cases. ring.
    - intros p. rewrite block_in by easy. change (dot d (e a ⊕ / INR size ⊙ e mark) (read_in p) = vote a p).
      read. rewrite (proj1 (proj2 (read_marks p))), read_e, read_in_low, embedded_entry by lia.
      unfold vote, e. destruct p; cases; ring.
  Qed.
End Layer.
